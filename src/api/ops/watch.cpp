#include <utility>

#include "api/arguments/selection.hpp"
#include "api/ops/paging.hpp"
#include "riffle/api/op.hpp"
#include "riffle/engine/watcher.hpp"
#include "riffle/model/page.hpp"

namespace riffle::api {
namespace {

// A `resume` is a bookmark whose place is MongoDB's token.

std::uint32_t resume_scope(const Request& request) {
  return scope_of(request.collection + "\nwatch");
}

std::optional<store::ResumeToken> read_resume(const Request& request, const Responder& responder) {
  auto text = request.arguments.text("resume");
  if (!responder.resume().empty()) text = responder.resume();
  if (!text) return std::nullopt;
  const auto position = from_bookmark(*text, "resume");
  if (position.scope == resume_scope(request)) return store::ResumeToken::from_text(position.place);
  throw Error{Code::bad_bookmark, "resume is not from a watch of this collection", "resume"};
}

engine::WatchQuery read_watch_query(const Request& request, const Responder& responder) {
  return {.collection = request.collection,
          .selection = request.selection,
          .fields = read_fields(request),
          .resume = read_resume(request, responder),
          .deadline = request.deadline,
          .reply_bytes = request.limits.reply_bytes};
}

constexpr Duration wait_for_labels = std::chrono::seconds{1};
constexpr Duration longest_wait_for_labels = std::chrono::seconds{16};

/// False if the watch must wait until MongoDB is back. Many labels take long to read, so an attempt
/// that times out doubles `patience`.
Task<bool> refresh_labels(Client& client, const Request& request, engine::Watch& watch,
                          Duration& patience) try {
  const auto deadline = watch.has_sent_line() ? Clock::now() + patience : request.deadline;
  watch.use_labels(co_await client.labels_of(watch.collection(), store::trusted_for, deadline));
  patience = wait_for_labels;
  co_return true;
} catch (const Error& error) {
  if (!error.retry() || !watch.has_sent_line() || client.waiter().is_gone()) throw;
  if (error.code() == Code::timeout) patience = std::min(2 * patience, longest_wait_for_labels);
  co_return false;
}

}  // namespace

Task<> handlers::watch(Client& client, const Request& request, Responder& responder) {
  engine::Watcher watcher{client.engine().watchers,
                          client.engine().collections.open(request.collection),
                          read_watch_query(request, responder), client.waiter().event()};
  auto& watch = watcher.watch();
  const auto send = [&](std::string rows, bool has_more) {
    auto reply = begin_stream_line(client, request, has_more);
    reply.set("resume", to_bookmark({resume_scope(request), watch.position()->to_text()}));
    reply.set_list("rows", std::move(rows));
    responder.reply_to_read(std::move(reply));
  };
  const auto is_over = [&] { return watch.has_sent_line() && responder.is_interrupted(); };

  for (auto patience = wait_for_labels; !is_over();) {
    if (request.selection.match && !co_await refresh_labels(client, request, watch, patience)) {
      if (client.outbox().unsent_bytes() == 0) send({}, true);
      co_await client.waiter().wait(Deadline::max(), Clock::now() + wait_for_labels);
      continue;
    }
    if (watch.searches_reports())
      co_await client.engine().watchers.searching.pass(client.waiter().event());
    auto action = watcher.step(client.outbox().has_room(), client.outbox().unsent_bytes() == 0);
    if (action.rows) send(*std::exchange(action.rows, std::nullopt), true);
    if (!is_over()) co_await client.waiter().wait(Deadline::max(), action.wake_at);
  }
  send({}, false);
}

}  // namespace riffle::api
