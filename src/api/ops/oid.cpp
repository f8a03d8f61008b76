#include "riffle/api/ops/handlers.hpp"
#include "riffle/model/key.hpp"

namespace riffle::api {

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
