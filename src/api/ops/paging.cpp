#include "api/ops/paging.hpp"

#include "api/arguments/selection.hpp"
#include "riffle/api/op.hpp"
#include "riffle/store/read/read_page.hpp"

namespace riffle::api {
namespace {

std::optional<std::string> bookmark_of(const std::optional<Position>& position) {
  return position ? std::optional{to_bookmark(*position)} : std::nullopt;
}

/// Tells an observer the node of each row on its way to another sink.
class ObservedSink final : public store::RowSink {
public:
  ObservedSink(std::unique_ptr<RowSink> sink, NodeObserver observe)
      : sink_(std::move(sink)), observe_(std::move(observe)) {}

  std::size_t add(std::string& records, const store::Layout& layout,
                  const store::Row& row) override {
    observe_(row.location.node);
    return sink_->add(records, layout, row);
  }

  bool takes_json() const override { return sink_->takes_json(); }

  std::string finish(std::string records, const Limits& limits) override {
    return sink_->finish(std::move(records), limits);
  }

private:
  std::unique_ptr<RowSink> sink_;
  NodeObserver observe_;
};

store::RowFormat row_format_for(const Responder& responder) {
  const auto& encoding = responder.encoding();
  auto observe = responder.node_observer();
  if (!observe) return encoding.row_format();
  return [&encoding, observe = std::move(observe)](const Fields& fields) {
    return std::make_unique<ObservedSink>(encoding.row_sink(fields), observe);
  };
}

}  // namespace

std::size_t read_limit(const Request& request, std::size_t usual) {
  const auto most = request.limits.page_rows;
  return request.arguments.count("limit", 1, most).value_or(std::min(usual, most));
}

std::shared_ptr<const Walk> read_walk(const Request& request) {
  return std::make_shared<const Walk>(
      Walk{.collection = request.collection,
           .selection = request.selection,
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
                      const std::shared_ptr<const Walk>& walk, Move move, store::RowFormat format) {
  const auto& name = walk->collection;
  auto work = [walk, move = std::move(move), format = std::move(format)](auto& link,
                                                                         auto& collection) {
    return store::read_page(link, *collection, *walk, move, *format(walk->fields));
  };
  return client.waiter().run(Priority::quick, request.deadline,
                             client.engine().store.job_on(name, std::move(work)));
}

void add_page(ReadReply& reply, Page page) {
  reply.set("first", bookmark_of(page.first)).set("last", bookmark_of(page.last));
  reply.set("has_prev", page.has_prev).set("has_next", page.has_next);
  if (page.misfits > 0) reply.set("misfits", page.misfits);
  if (page.warning) reply.set("warning", std::string{*page.warning});
  reply.set_list("rows", std::move(page.rows));
}

ReadReply begin_stream_line(const Client& client, const Request& request, bool has_more) {
  client.grant().authorize(Role::read, request.collection);
  ReadReply reply;
  if (has_more) reply.set("more", true);
  return reply;
}

NodePageRequest read_node_page(const Request& request) {
  const auto after = request.arguments.find("after");
  return {.after = after ? std::optional{read_node(*after, "after")} : std::nullopt,
          .limit = read_limit(request)};
}

void add_node_page_end(ReadReply& reply, const NodePageEnd& end) {
  reply.set("last", end.last).set("has_next", end.has_next);
}

Task<> handlers::page(Client& client, const Request& request, Responder& responder) {
  const auto walk = read_walk(request);
  auto page =
      co_await fetch_page(client, request, walk, read_move(request), row_format_for(responder));
  ReadReply reply;
  add_page(reply, std::move(page));
  responder.reply_to_read(std::move(reply));
}

Task<> handlers::scan(Client& client, const Request& request, Responder& responder) {
  auto& waiter = client.waiter();
  auto reader = client.engine().read_ahead.reader_for(read_walk(request), row_format_for(responder),
                                                      waiter.holder());
  for (std::optional move = read_move(request); move;) {
    while (!client.outbox().has_room() || waiter.is_gone()) co_await waiter.wait(Deadline::max());
    // Each line has the whole timeout.
    const auto deadline = Clock::now() + request.timeout;
    const auto present = co_await client.scope_and_labels(
        request.collection, request.selection.match != nullptr, store::trusted_for, deadline);
    reader.go_by(present);
    auto read = co_await reader.read(*move, store::RowStream::everything.rows, std::nullopt, waiter,
                                     deadline);
    if (present.scope != client.grant().scope) continue;
    move = onward(*move, read.page);
    auto reply = begin_stream_line(client, request, move.has_value());
    add_page(reply, std::move(read.page));
    responder.reply_to_read(std::move(reply));
  }
}

}  // namespace riffle::api
