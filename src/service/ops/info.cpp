#include "riffle/base/duration.hpp"
#include "riffle/service/call.hpp"
#include "riffle/service/handlers.hpp"
#include "riffle/service/limit_table.hpp"
#include "riffle/store/mongo/link.hpp"

namespace riffle::service {
namespace {

constexpr int protocol_version = 1;
constexpr Duration probe_time = std::chrono::seconds{1};

/// MongoDB's state is part of the answer, so trouble with it is no error here.
Task<std::string_view> probe_mongo(Call& call) {
  call.deadline = std::min(call.deadline, Clock::now() + probe_time);
  try {
    call.service.mongo_version = co_await call.on_worker(
        Priority::quick, [](store::Link& link) { return link.server_version(); });
    co_return "up";
  } catch (const Error& error) {
    const bool is_slow = error.code() != Code::unavailable && call.service.database->is_up();
    co_return is_slow ? "slow" : "down";
  }
}

void write_limits(json::Writer& out, const Limits& limits) {
  for (const auto& entry : limit_table) {
    if (const auto* count = std::get_if<std::size_t Limits::*>(&entry.member)) {
      out.member(entry.name, limits.**count);
    } else {
      out.member(entry.name, to_text(limits.*std::get<Duration Limits::*>(entry.member)));
    }
  }
}

}  // namespace

Task<> handlers::ping(Call& call) {
  call.reply();
  co_return;
}

Task<> handlers::info(Call& call) {
  const auto state = co_await probe_mongo(call);
  const auto& service = call.service;
  call.reply([&](json::Writer& out) {
    out.member("version", version())
        .member("protocol", protocol_version)
        .member("io", io_backend());
    out.member("collection", service.settings.collection);
    out.member("timezone", service.settings.zone.name());
    out.key("mongo").object([&] {
      out.member("state", state).member("version", service.mongo_version);
      out.member("database", service.database->name());
    });
    out.key("limits").object([&] { write_limits(out, service.limits()); });
  });
}

}  // namespace riffle::service
