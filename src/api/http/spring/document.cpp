#include "riffle/api/http/spring/document.hpp"

#include "riffle/codec/to_json.hpp"
#include "riffle/model/definition.hpp"

namespace riffle::api::http {
namespace {

std::string spring_date(Instant time, const Zone& zone) {
  static const std::string pattern = "%E4Y-%m-%d %H:%M:%S";
  return zone.format(pattern, time);
}

void write_spring_value(json::Writer& out, const bson::Element& value, const Zone& zone) {
  if (const auto date = value.date()) {
    out.value(spring_date(*date, zone));
  } else if (value.is(BSON_TYPE_DOCUMENT)) {
    write_spring_document(out, value.members(), std::nullopt, zone);
  } else if (value.is(BSON_TYPE_ARRAY)) {
    out.array([&] {
      for (const auto& item : value.members()) write_spring_value(out, item, zone);
    });
  } else {
    codec::write_value(out, value);
  }
}

}  // namespace

void write_spring_document(json::Writer& out, bson::View document, std::optional<Instant> measured,
                           const Zone& zone) {
  out.object([&] {
    for (const auto& member : document) {
      if (measured && member.key() == default_time_field) continue;
      write_spring_value(out.key(member.key()), member, zone);
    }
    if (measured) out.member(default_time_field, spring_date(*measured, zone));
  });
}

}  // namespace riffle::api::http
