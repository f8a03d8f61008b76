#include <fmt/core.h>

#include "riffle/api/limit_table.hpp"
#include "riffle/api/op.hpp"
#include "riffle/base/duration.hpp"
#include "riffle/model/aggregate/function.hpp"
#include "riffle/model/key.hpp"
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

void write_op(json::Writer& out, const Op& op) {
  out.member("op", op.name).member("summary", op.summary);
  out.key("fields").array([&] {
    for (const auto field : op.field_names()) out.value(field);
  });
  out.member("example", json::Raw{op.example});
}

void write_functions(json::Writer& out) {
  out.key("fns").object([&] {
    for (const auto& function : function_table()) out.member(function.name, function.summary);
  });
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

Task<> handlers::help(Client& /*client*/, const Request& request, Responder& responder) {
  const auto topic = request.arguments.text("topic");
  const auto* op = topic ? find_op(*topic) : nullptr;
  if (topic && op == nullptr) {
    throw bad_field("topic", fmt::format("must be an op, not {}; help lists them", cite(*topic)));
  }
  responder.reply([op](json::Writer& out) {
    if (op != nullptr) {
      write_op(out, *op);
      if (op->handle == handlers::aggregate) write_functions(out);
      return;
    }
    out.member("usage",
               "Send one JSON object a line, or just an op's name. Any request may have "
               "id, coll, tz and timeout.");
    out.key("ops").array([&] {
      for (const auto& each : ops()) out.object([&] { write_op(out, each); });
    });
  });
  co_return;
}

Task<> handlers::oid(Client& /*client*/, const Request& request, Responder& responder) {
  const auto hex = request.arguments.text("oid");
  const auto time = request.arguments.time("time", request.times, TimeUse::report);
  if (hex && time) throw bad_field("oid", "cannot be given with time");
  if (!hex && !time) throw bad_field("oid", "or time is required");
  const auto id = time ? object_id_at(*time) : from_hex(*hex).value_or("");
  if (id.size() != object_id_bytes) throw bad_field("oid", "must be 24 hexadecimal digits");
  responder.reply([&](json::Writer& out) {
    out.member("oid", to_hex(id)).member("time", time_of_object_id(id));
  });
  co_return;
}

}  // namespace riffle::api
