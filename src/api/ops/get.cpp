#include "riffle/api/op.hpp"
#include "riffle/store/read/row_sink.hpp"
#include "riffle/store/read/row_stream.hpp"

namespace riffle::api {
namespace {

std::string row_with_key(store::Link& link, const store::Collection& collection,
                         const Selection& selection, std::string_view key) {
  const auto report = store::find_by_key(link, collection, selection, key);
  if (!report) return "null";
  std::string row;
  json::Writer out{row};
  codec::Projection all;
  store::write_row(out, *collection.layout, report->view(), all);
  return row;
}

}  // namespace

Task<> handlers::get(Client& client, const Request& request, Responder& responder) {
  const std::string key{required(request.arguments.text("key"), "key")};
  const auto row = co_await client.run_on_collection(
      Priority::quick, request, [key, selection = request.selection](auto& link, auto& collection) {
        return row_with_key(link, *collection, selection, key);
      });
  responder.reply([&](json::Writer& out) { out.member("row", json::Raw{row}); });
}

}  // namespace riffle::api
