#include <utility>

#include "api/arguments/selection.hpp"
#include "api/ops/paging.hpp"
#include "riffle/api/op.hpp"
#include "riffle/engine/watcher.hpp"
#include "riffle/model/page.hpp"

namespace riffle::api {
namespace {

// A `resume` is a bookmark whose place is MongoDB's token.

std::uint32_t resume_signature(const Request& request) {
  return signature_of(request.collection + "\nwatch");
}

std::optional<store::ResumeToken> read_resume(const Request& request, const Responder& responder) {
  auto text = request.arguments.text("resume");
  if (!responder.resume().empty()) text = responder.resume();
  if (!text) return std::nullopt;
  const auto position = from_bookmark(*text, "resume");
  if (position.signature == resume_signature(request))
    return store::ResumeToken::from_text(position.place);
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

/// Gives the watch its token's present scope, and the labels. Nothing if it must wait until MongoDB
/// is back. Many labels take long to read, so an attempt that times out doubles `patience`.
Task<std::optional<ScopePtr>> refresh_watch(Client& client, const Request& request,
                                            engine::Watch& watch, Duration& patience) try {
  const auto deadline = watch.has_sent_line() ? Clock::now() + patience : request.deadline;
  const auto present = co_await client.scope_and_labels(
      watch.collection(), request.selection.match != nullptr, store::trusted_for, deadline);
  watch.go_by(present);
  patience = wait_for_labels;
  co_return present.scope;
} catch (const Error& error) {
  if (!error.retry() || !watch.has_sent_line() || client.waiter().is_gone()) throw;
  if (error.code() == Code::timeout) patience = std::min(2 * patience, longest_wait_for_labels);
  co_return std::nullopt;
}

}  // namespace

Task<> handlers::watch(Client& client, const Request& request, Responder& responder) {
  engine::Watcher watcher{client.engine().watchers,
                          client.engine().collections.open(request.collection),
                          read_watch_query(request, responder), client.waiter()};
  auto& watch = watcher.watch();
  const auto send = [&](std::string rows, bool has_more) {
    auto reply = begin_stream_line(client, request, has_more);
    const auto position = client.grant().scope ? watch.discreet_position() : *watch.position();
    reply.set("resume", to_bookmark({resume_signature(request), position.to_text()}));
    reply.set_list("rows", std::move(rows));
    responder.reply_to_read(std::move(reply));
  };
  const auto is_over = [&] { return watch.has_sent_line() && responder.is_interrupted(); };

  for (auto patience = wait_for_labels; !is_over();) {
    const auto scope = co_await refresh_watch(client, request, watch, patience);
    if (!scope) {
      if (client.outbox().unsent_bytes() == 0) send({}, true);
      co_await client.waiter().wait(Deadline::max(), Clock::now() + wait_for_labels);
      continue;
    }
    if (watch.searches_reports())
      co_await client.engine().watchers.searching.pass(client.waiter().event());
    if (*scope != client.grant().scope) continue;
    auto action = watcher.step(client.outbox().has_room(), client.outbox().unsent_bytes() == 0);
    if (action.rows) send(*std::exchange(action.rows, std::nullopt), true);
    if (!is_over()) co_await client.waiter().wait(Deadline::max(), action.wake_at);
  }
  send({}, false);
}

}  // namespace riffle::api
