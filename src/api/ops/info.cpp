#include "riffle/api/limit_table.hpp"
#include "riffle/api/ops/handlers.hpp"
#include "riffle/base/duration.hpp"
#include "riffle/store/mongo/link.hpp"

namespace riffle::api {
namespace {

constexpr int protocol_version = 1;
constexpr Duration probe_time = std::chrono::seconds{1};

/// MongoDB's state is part of the answer, so trouble with it is no error here.
Task<std::string_view> probe_mongo(Client& client, const Request& request) {
  const auto deadline = std::min(request.deadline, Clock::now() + probe_time);
  try {
    client.engine().mongo_version = co_await client.run(
        Priority::quick, deadline, [](store::Link& link) { return link.server_version(); });
    co_return "up";
  } catch (const Error& error) {
    const bool is_slow =
        error.code() != Code::unavailable && client.engine().store.database.is_up();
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

Task<> handlers::ping(Client& /*client*/, const Request& /*request*/, Responder& responder) {
  responder.reply();
  co_return;
}

Task<> handlers::info(Client& client, const Request& request, Responder& responder) {
  const auto state = co_await probe_mongo(client, request);
  const auto& engine = client.engine();
  responder.reply([&](json::Writer& out) {
    out.member("version", version())
        .member("protocol", protocol_version)
        .member("io", io_backend());
    out.member("collection", engine.settings.collection);
    out.member("timezone", engine.settings.zone.name());
    out.key("mongo").object([&] {
      out.member("state", state).member("version", engine.mongo_version);
      out.member("database", engine.store.database.name());
    });
    out.key("limits").object([&] { write_limits(out, engine.limits()); });
  });
}

}  // namespace riffle::api
