#include "riffle/api/ops/paging.hpp"

#include "riffle/api/arguments/selection.hpp"
#include "riffle/store/read/read_page.hpp"

namespace riffle::api {
namespace {

std::optional<std::string> bookmark_of(const std::optional<Position>& position) {
  return position ? std::optional{to_bookmark(*position)} : std::nullopt;
}

}  // namespace

std::size_t read_limit(const Request& request, std::size_t usual) {
  const auto most = request.limits.page_rows;
  return request.arguments.count("limit", 1, most).value_or(std::min(usual, most));
}

std::shared_ptr<const Walk> read_walk(const Request& request) {
  return std::make_shared<const Walk>(
      Walk{.collection = request.collection,
           .selection = read_selection(request),
           .order = request.arguments.choice("order", order_names).value_or(Order::asc),
           .fields = read_fields(request)});
}

Move read_move(const Request& request) {
  const auto after = request.arguments.text("after");
  const auto before = request.arguments.text("before");
  if (after && before) throw bad_field("before", "cannot be given with after");
  Move move{.travel = before ? Travel::back : Travel::forward, .limit = read_limit(request)};
  if (after) move.start = Past{from_bookmark(*after, "after")};
  if (before && !equal_ignoring_case(*before, "end")) {
    move.start = Past{from_bookmark(*before, "before")};
  }
  return move;
}

Task<Page> fetch_page(Client& client, const Request& request,
                      const std::shared_ptr<const Walk>& walk, Move move) {
  const auto& name = walk->collection;
  auto work = [walk, move = std::move(move)](auto& link, auto& collection) {
    return store::read_page(link, *collection, *walk, move);
  };
  return client.waiter().run(Priority::quick, request.deadline,
                             client.engine().store.job_on(name, std::move(work)));
}

void write_page(json::Writer& out, const Page& page) {
  out.member("first", bookmark_of(page.first)).member("last", bookmark_of(page.last));
  out.member("has_prev", page.has_prev).member("has_next", page.has_next);
  if (page.misfits > 0) out.member("misfits", page.misfits);
  out.key("rows").array_of(json::Raw{page.rows});
}

store::NodeRange read_node_range(const Request& request, std::string prefix) {
  const auto after = request.arguments.find("after");
  return {.prefix = std::move(prefix),
          .after = after ? std::optional{read_node(*after, "after")} : std::nullopt,
          .limit = read_limit(request)};
}

void write_node_page_end(json::Writer& out, const store::NodePageEnd& end) {
  out.member("last", end.last).member("has_next", end.has_next);
}

}  // namespace riffle::api
