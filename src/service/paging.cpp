#include "riffle/service/paging.hpp"

#include "riffle/service/selection_arguments.hpp"
#include "riffle/store/read/read_page.hpp"

namespace riffle::service {
namespace {

std::optional<std::string> bookmark_of(const std::optional<Position>& position) {
  return position ? std::optional{to_bookmark(*position)} : std::nullopt;
}

}  // namespace

std::size_t read_limit(const Call& call, std::size_t usual) {
  const auto most = call.limits().page_rows;
  return call.arguments.count("limit", 1, most).value_or(std::min(usual, most));
}

std::shared_ptr<const Walk> read_walk(const Call& call) {
  return std::make_shared<const Walk>(
      Walk{.collection = call.collection,
           .selection = read_selection(call),
           .order = call.arguments.choice("order", order_names).value_or(Order::asc),
           .fields = read_fields(call)});
}

Move read_move(const Call& call) {
  const auto after = call.arguments.text("after");
  const auto before = call.arguments.text("before");
  if (after && before) throw bad_field("before", "cannot be given with after");
  Move move{.travel = before ? Travel::back : Travel::forward, .limit = read_limit(call)};
  if (after) move.start = Past{from_bookmark(*after, "after")};
  if (before && !equal_ignoring_case(*before, "end")) {
    move.start = Past{from_bookmark(*before, "before")};
  }
  return move;
}

Task<Page> fetch_page(Call& call, std::shared_ptr<const Walk> walk, Move move) {
  return call.on_worker(Priority::quick,
                        [walk = std::move(walk), move = std::move(move)](store::Link& link) {
                          return store::read_page(link, *walk, move);
                        });
}

void write_page(json::Writer& out, const Page& page) {
  out.member("first", bookmark_of(page.first)).member("last", bookmark_of(page.last));
  out.member("has_prev", page.has_prev).member("has_next", page.has_next);
  out.key("rows").array_of(json::Raw{page.rows});
}

}  // namespace riffle::service
