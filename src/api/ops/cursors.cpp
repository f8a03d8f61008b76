#include <limits>

#include <boost/scope/scope_exit.hpp>
#include <boost/scope/scope_fail.hpp>
#include <openssl/rand.h>

#include "api/ops/paging.hpp"
#include "riffle/api/op.hpp"

namespace riffle::api {
namespace {

using engine::Cursor;

constexpr int handle_bytes = 12;

std::string new_handle() {
  std::string bytes(handle_bytes, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), handle_bytes) != 1) {
    throw std::runtime_error{"OpenSSL has no random bytes to give"};
  }
  return to_hex(bytes);
}

std::string read_handle(const Client& client, const Request& request) {
  std::string handle{request.arguments.text("cursor").value_or(client.last_cursor)};
  if (handle.empty())
    throw bad_field("cursor",
                    "is required over HTTP, and otherwise until this connection has used one");
  return handle;
}

void reply_with_cursor(Responder& responder, const std::string& handle, const Cursor& cursor,
                       Page page) {
  const auto& selection = cursor.walk()->selection;
  ReadReply reply;
  reply.set("cursor", handle).set("seq", cursor.seq());
  add_page(reply.set("from", selection.from).set("to", selection.to), std::move(page));
  responder.reply_to_read(std::move(reply));
}

Task<Page> fetch_cursor_page(Client& client, const Request& request,
                             std::shared_ptr<const Walk> walk, Move move) {
  auto& read_ahead = client.engine().read_ahead;
  if (auto page = co_await read_ahead.read(walk, move, client.waiter(), request.deadline)) {
    co_return std::move(*page);
  }
  co_return co_await fetch_page(client, request, walk, std::move(move), store::make_json_sink);
}

/// The move that a request asks of a cursor.
using Plan = Move (*)(const Request&, const Cursor&);

Task<> move_cursor(Client& client, const Request& request, Responder& responder, Plan plan) {
  auto& engine = client.engine();
  const auto handle = read_handle(client, request);
  const auto seen = request.arguments.count("seq", 0, std::numeric_limits<std::int64_t>::max());
  while (engine.cursors.is_checked_out(handle)) {
    const runtime::Broadcast::Subscription turn{engine.cursor_released, client.waiter().event()};
    co_await client.waiter().wait(request.deadline);
  }
  const auto cursor = engine.cursors.check_out(handle, request.grant->holder, Clock::now());
  const boost::scope::scope_exit wake_others{[&engine] { engine.cursor_released.notify(); }};
  const auto& walk = *cursor->walk();
  const auto present = co_await client.scope_and_labels(
      walk.collection, walk.selection.match != nullptr, store::trusted_for, request.deadline);
  client.last_cursor = handle;

  const auto asked = plan(request, *cursor);
  const auto lost = seen ? cursor->lost_move(*seen) : std::nullopt;
  auto page =
      co_await fetch_cursor_page(client, request, cursor->walk_with(present), lost.value_or(asked));
  // A copy moves first, because a reply that fails must leave the cursor where it was.
  auto moved = *cursor;
  const bool is_seek = asked.look_behind;
  if (lost) {
    moved.repeat(page);
  } else if (page.last || is_seek) {
    moved.advance(asked, page);
  }
  reply_with_cursor(responder, handle, moved, std::move(page));
  *cursor = std::move(moved);
}

template <Travel travel>
Move plan_step(const Request& request, const Cursor& cursor) {
  return cursor.step(travel, read_limit(request, cursor.limit()));
}

Instant read_seek_time(const Request& request) try {
  return *request.arguments.time("at", request.times, TimeUse::bound);
} catch (const Error& error) {
  throw Error{error.code(), std::string{error.what()} + "; or it may be start or end", "at"};
}

Move plan_seek(const Request& request, const Cursor& cursor) {
  Move move{.limit = read_limit(request, cursor.limit()), .look_behind = true};
  const auto at = required(request.arguments.find("at"), "at");
  if (equal_ignoring_case(at.text(), "end")) {
    move.travel = Travel::back;
  } else if (!equal_ignoring_case(at.text(), "start")) {
    const auto time = read_seek_time(request);
    move.start = FromTime{cursor.walk()->order == Order::asc ? time : time + Duration{1}};
  }
  return move;
}

}  // namespace

Task<> handlers::open(Client& client, const Request& request, Responder& responder) {
  const auto walk = read_walk(request);
  const auto move = read_move(request);
  auto page = co_await fetch_cursor_page(client, request, walk, move);
  const Cursor cursor{walk->selection.labels ? going_by(*walk, {}) : walk, move, page};
  const auto handle = new_handle();
  const auto opened = Clock::now();
  client.engine().cursors.add(handle, request.grant->holder, cursor, opened);
  const boost::scope::scope_fail close_unnamed{
      [&] { client.engine().cursors.close(handle, request.grant->holder, opened); }};
  reply_with_cursor(responder, handle, cursor, std::move(page));
  client.last_cursor = handle;
}

Task<> handlers::next(Client& client, const Request& request, Responder& responder) {
  return move_cursor(client, request, responder, plan_step<Travel::forward>);
}

Task<> handlers::prev(Client& client, const Request& request, Responder& responder) {
  return move_cursor(client, request, responder, plan_step<Travel::back>);
}

Task<> handlers::seek(Client& client, const Request& request, Responder& responder) {
  return move_cursor(client, request, responder, plan_seek);
}

Task<> handlers::close(Client& client, const Request& request, Responder& responder) {
  client.engine().cursors.close(read_handle(client, request), request.grant->holder, Clock::now());
  responder.reply();
  co_return;
}

}  // namespace riffle::api
