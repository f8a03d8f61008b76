#include <limits>

#include <boost/scope/scope_exit.hpp>
#include <boost/scope/scope_fail.hpp>
#include <openssl/rand.h>

#include "riffle/service/handlers.hpp"
#include "riffle/service/paging.hpp"

namespace riffle::service {
namespace {

constexpr int handle_bytes = 12;

std::string new_handle() {
  std::string bytes(handle_bytes, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), handle_bytes) != 1) {
    throw std::runtime_error{"OpenSSL has no random bytes to give"};
  }
  return to_hex(bytes);
}

std::string read_handle(const Call& call) {
  std::string handle{call.arguments.text("cursor").value_or(call.session.last_cursor)};
  if (handle.empty()) throw bad_field("cursor", "is required until this connection has used one");
  return handle;
}

void reply_with_cursor(Call& call, const std::string& handle, const Cursor& cursor,
                       const Page& page) {
  const auto& selection = cursor.walk()->selection;
  call.reply([&](json::Writer& out) {
    out.member("cursor", handle).member("seq", cursor.seq());
    out.member("from", selection.from).member("to", selection.to);
    write_page(out, page);
  });
}

Task<Page> fetch_cursor_page(Call& call, std::shared_ptr<const Walk> walk, Move move) {
  auto& read_ahead = call.service.read_ahead;
  if (auto page = co_await read_ahead.read(walk, move, call.session.waiter(), call.deadline)) {
    co_return std::move(*page);
  }
  co_return co_await fetch_page(call, std::move(walk), std::move(move));
}

/// The move that a request asks of a cursor.
using Plan = Move (*)(const Call&, const Cursor&);

Task<> move_cursor(Call& call, Plan plan) {
  auto& service = call.service;
  const auto handle = read_handle(call);
  const auto seen = call.arguments.count("seq", 0, std::numeric_limits<std::int64_t>::max());
  while (service.cursors.is_leased(handle)) {
    const Broadcast::Subscription turn{service.cursor_released, call.session.waiter().event()};
    co_await call.session.waiter().wait(call.deadline);
  }
  const auto cursor = service.cursors.lease(handle, call.session.owner, Clock::now());
  const boost::scope::scope_exit wake_others{[&service] { service.cursor_released.notify(); }};
  call.session.authorize(Role::read, cursor->walk()->collection);
  call.session.last_cursor = handle;

  const auto asked = plan(call, *cursor);
  const auto lost = seen ? cursor->lost_move(*seen) : std::nullopt;
  const auto page = co_await fetch_cursor_page(call, cursor->walk(), lost.value_or(asked));
  // A copy moves first, because a reply that fails must leave the cursor where it was.
  auto moved = *cursor;
  const bool is_seek = asked.look_behind;
  if (lost) {
    moved.repeat(page);
  } else if (page.last || is_seek) {
    moved.advance(asked, page);
  }
  reply_with_cursor(call, handle, moved, page);
  *cursor = std::move(moved);
}

template <Travel travel>
Move plan_step(const Call& call, const Cursor& cursor) {
  return cursor.step(travel, read_limit(call, cursor.limit()));
}

Instant read_seek_time(const Call& call) try {
  return *call.arguments.time("at", call.times, TimeUse::bound);
} catch (const Error& error) {
  throw Error{error.code(), std::string{error.what()} + "; or it may be start or end", "at"};
}

Move plan_seek(const Call& call, const Cursor& cursor) {
  Move move{.limit = read_limit(call, cursor.limit()), .look_behind = true};
  const auto at = required(call.arguments.find("at"), "at");
  if (equal_ignoring_case(at.text(), "end")) {
    move.travel = Travel::back;
  } else if (!equal_ignoring_case(at.text(), "start")) {
    const auto time = read_seek_time(call);
    move.start = FromTime{cursor.walk()->order == Order::asc ? time : time + Duration{1}};
  }
  return move;
}

}  // namespace

Task<> handlers::open(Call& call) {
  const auto walk = read_walk(call);
  const auto move = read_move(call);
  const auto page = co_await fetch_cursor_page(call, walk, move);
  const Cursor cursor{walk, move, page};
  const auto handle = new_handle();
  const auto opened = Clock::now();
  call.service.cursors.add(handle, call.session.owner, cursor, opened);
  const boost::scope::scope_fail close_unnamed{
      [&] { call.service.cursors.close(handle, call.session.owner, opened); }};
  reply_with_cursor(call, handle, cursor, page);
  call.session.last_cursor = handle;
}

Task<> handlers::next(Call& call) { return move_cursor(call, plan_step<Travel::forward>); }

Task<> handlers::prev(Call& call) { return move_cursor(call, plan_step<Travel::back>); }

Task<> handlers::seek(Call& call) { return move_cursor(call, plan_seek); }

Task<> handlers::close(Call& call) {
  call.service.cursors.close(read_handle(call), call.session.owner, Clock::now());
  call.reply();
  co_return;
}

}  // namespace riffle::service
