#include "riffle/service/call.hpp"
#include "riffle/service/handlers.hpp"
#include "riffle/store/read/lookup.hpp"
#include "riffle/store/read/row_json.hpp"

namespace riffle::service {
namespace {

std::string row_with_key(store::Link& link, const std::string& collection, const std::string& key) {
  return link.database().catalog().with(link, collection, store::Use::read, [&](const auto& found) {
    std::string row;
    json::Writer out{row};
    codec::Projection all;
    const auto report = store::find_by_key(link, *found, key);
    report ? store::write_row(out, *found->layout, report->row(), all) : out.value(nullptr);
    return row;
  });
}

}  // namespace

Task<> handlers::get(Call& call) {
  const std::string key{required(call.arguments.text("key"), "key")};
  const auto row =
      co_await call.on_worker(Priority::quick, [collection = call.collection, key](auto& link) {
        return row_with_key(link, collection, key);
      });
  call.reply([&](json::Writer& out) { out.member("row", json::Raw{row}); });
}

}  // namespace riffle::service
