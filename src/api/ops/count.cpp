#include "riffle/store/read/count.hpp"

#include "riffle/api/arguments/selection.hpp"
#include "riffle/api/ops/handlers.hpp"

namespace riffle::api {

Task<> handlers::count(Client& client, const Request& request, Responder& responder) {
  const auto count = co_await client.run_on_collection(
      Priority::long_running, request,
      [selection = read_selection(request)](auto& link, auto& collection) {
        return store::count_rows(link, *collection, selection);
      });
  responder.reply([&](json::Writer& out) { out.member("count", count); });
}

}  // namespace riffle::api
