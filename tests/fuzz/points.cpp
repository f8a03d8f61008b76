// A point of InfluxDB's line protocol that is accepted can be written and read again.
#include <fmt/core.h>

#include "api/http/influx_point.hpp"
#include "fuzz/target.hpp"
#include "riffle/base/text.hpp"

namespace riffle::fuzz {
namespace {

using api::http::Point;
using api::http::PointSplitter;

std::string with_escapes(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    if (c == '\\' || special.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string field_text(const bson::Element& field) {
  if (field.is(BSON_TYPE_UTF8)) return '"' + with_escapes(*field.text(), "\"") + '"';
  if (field.is(BSON_TYPE_DOUBLE)) return fmt::format("{}", field.as<double>());
  if (const auto number = field.number()) return fmt::format("{}i", number->integer());
  return bson_iter_bool(field.get()) ? "true" : "false";
}

std::string point_text(const Point& point) {
  auto text = with_escapes(point.measurement, ", ");
  for (const auto& [key, value] : point.tags) {
    text += fmt::format(",{}={}", with_escapes(key, ", ="), with_escapes(value, ", ="));
  }
  for (char separator = ' '; const auto& field : point.fields.view()) {
    text += fmt::format("{}{}={}", std::exchange(separator, ','), with_escapes(field.key(), ", ="),
                        field_text(field));
  }
  return point.timestamp ? fmt::format("{} {}", text, *point.timestamp) : text;
}

void check_point(const Point& point) {
  const auto text = point_text(point);
  require(is_utf8(text), "a point is UTF-8");
  require(PointSplitter{text + "\nnext v=\"\""}.next()->text.size() == text.size(),
          "a point ends where it does");
  const auto again = Point::parse(text);
  require(again.measurement == point.measurement && again.tags == point.tags &&
              again.fields == point.fields && again.timestamp == point.timestamp,
          "a point reads back the same");
  const auto time = unless_refused([&] { return point.time(std::chrono::hours{1}); });
  require(!time || is_report_time(std::chrono::floor<Duration>(time->value_or(first_time))),
          "its time is a report's");
}

void check_points(std::string_view input) {
  PointSplitter splitter{input};
  while (const auto text = splitter.next()) {
    const auto lines_before = std::count(input.begin(), text->text.begin(), '\n');
    require(std::cmp_equal(lines_before + 1, text->line), "a point knows its line");
    if (const auto point = unless_refused([&] { return Point::parse(text->text); }))
      check_point(*point);
  }
}

Texts point_seeds() {
  return {"m,host=a,phase=L1 v=1.5,n=-3i,u=4u,on=t 1714564800000000000\r\n# note\n\nm v=1e3",
          R"(a\ b\,c,k\=1=x\\y f\ 1="say \"a\\\"",g="")",
          "m s=\"two\nlines\" 5\nm s=\"open\nm v=F\n"};
}

}  // namespace

const Target points{"points", point_seeds, check_points};

}  // namespace riffle::fuzz
