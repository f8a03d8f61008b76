#include "riffle/api/arguments/selection.hpp"
#include "riffle/api/ops/coverage_json.hpp"
#include "riffle/api/ops/handlers.hpp"
#include "riffle/store/summary/read/answer.hpp"

namespace riffle::api {

Task<> handlers::count(Client& client, const Request& request, Responder& responder) {
  const auto count = [&followers = client.engine().followers, selection = read_selection(request),
                      fresh = request.arguments.flag("fresh")](auto& link, auto& collection) {
    const auto own_writes = fresh ? nullptr : followers.own_writes_if_trusted(*collection);
    return store::answer_count(link, *collection, selection, own_writes.get());
  };
  const auto counted = co_await client.run_on_collection(Priority::long_running, request, count);
  responder.reply([&](json::Writer& out) {
    out.member("count", counted.count);
    write_coverage(out, counted.coverage);
  });
}

}  // namespace riffle::api
