#include "fleet.hpp"

#include <fstream>

#include <fmt/core.h>

#include "riffle/base/text.hpp"
#include "riffle/codec/json_writer.hpp"
#include "riffle/model/key.hpp"

namespace riffle::benchmark {
namespace {

constexpr std::size_t first_second = 1'700'000'000;
constexpr std::string_view node_prefix = "device-";

std::uint64_t scattered(std::uint64_t number) {
  const auto bits = (number + 1) * 0x9E3779B97F4A7C15U;
  return (bits ^ (bits >> 31U)) * 0xBF58476D1CE4E5B9U;
}

}  // namespace

std::size_t Fleet::report_at(std::string_view key) const {
  key.remove_prefix(node_prefix.size());
  const auto dot = key.find('.');
  return report_of(to_number<std::size_t>(key.substr(0, dot)).value(),
                   to_number<std::size_t>(key.substr(dot + 1)).value() - first_second);
}

std::string Fleet::node(std::size_t report) const {
  return fmt::format("{}{:05}", node_prefix, report % nodes);
}

std::size_t Fleet::second(std::size_t report) const {
  return first_second + report / nodes * step_seconds;
}

Instant Fleet::time(std::size_t report) const {
  return Instant{std::chrono::seconds{second(is_tied ? 0 : report)}};
}

std::string Fleet::key(std::size_t report) const {
  return fmt::format("{}.{}", node(report), second(report));
}

// Scattered, so that MongoDB's compression has no easier time than with real readings.
double Fleet::reading(std::size_t report, std::size_t field) {
  const auto bits = scattered(report * reading_names.size() + field);
  return static_cast<double>((bits >> 32U) % 10'000) / 10;
}

std::string Fleet::readings_text(std::size_t report) {
  std::string text;
  json::Writer out{text};
  for (std::size_t field = 0; const auto name : reading_names) {
    out.member(name, reading(report, field++));
  }
  return text;
}

bson::Document Fleet::document(std::size_t report) const {
  bson::Builder document;
  if (is_series) {
    const auto id = object_id_at(time(report), scattered(report));
    add_pairs(document, "_id", bson::ObjectId{id}, "measureDate", time(report));
  } else {
    document.add("_id", key(report));
  }
  add_pairs(document, "nodeId", node(report), "createTime", wall_time());
  for (std::size_t field = 0; const auto name : reading_names) {
    document.add(name, reading(report, field++));
  }
  return document.document();
}

std::string Fleet::put_line(std::size_t report) const {
  return fmt::format(R"({{"op":"put","coll":"{}","node":"{}","time":{},"data":{{{}}}}}{})",
                     collection, node(report), second(report), readings_text(report), '\n');
}

std::string Fleet::node_list(Span of_nodes) const {
  std::string text;
  json::Writer out{text};
  out.array([&] {
    for (auto i = of_nodes.first; i < of_nodes.end(); ++i) out.value(node(i));
  });
  return text;
}

void Fleet::write_file(const std::string& path, std::size_t reports) const {
  std::ofstream file{path};
  file.exceptions(std::ios::failbit | std::ios::badbit);
  for (std::size_t i = 0; i < reports; ++i) {
    file << fmt::format(R"({{"_id":"{}","nodeId":"{}","createTime":{{"$date":"{}"}},{}}})", key(i),
                        node(i), to_text(time(i)), readings_text(i))
         << '\n';
  }
}

}  // namespace riffle::benchmark
