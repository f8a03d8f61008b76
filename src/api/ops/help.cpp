#include <fmt/core.h>

#include "riffle/api/ops/handlers.hpp"
#include "riffle/model/aggregate/function.hpp"

namespace riffle::api {
namespace {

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

}  // namespace riffle::api
