#include "riffle/model/object_id.hpp"
#include "riffle/service/call.hpp"
#include "riffle/service/handlers.hpp"

namespace riffle::service {

Task<> handlers::oid(Call& call) {
  const auto hex = call.arguments.text("oid");
  const auto time = call.arguments.time("time", call.times, TimeUse::report);
  if (hex && time) throw bad_field("oid", "cannot be given with time");
  if (!hex && !time) throw bad_field("oid", "or time is required");
  const auto id = time ? object_id_at(*time) : from_hex(*hex).value_or("");
  if (id.size() != object_id_bytes) throw bad_field("oid", "must be 24 hexadecimal digits");
  call.reply([&](json::Writer& out) {
    out.member("oid", to_hex(id)).member("time", time_of_object_id(id));
  });
  co_return;
}

}  // namespace riffle::service
