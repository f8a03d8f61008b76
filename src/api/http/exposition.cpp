#include "riffle/api/http/exposition.hpp"

#include <fmt/core.h>

namespace riffle::api::http {

Exposition& Exposition::counter(std::string_view name, std::string_view help) {
  return begin("counter", name, help);
}

Exposition& Exposition::gauge(std::string_view name, std::string_view help) {
  return begin("gauge", name, help);
}

Exposition& Exposition::histogram(std::string_view name, std::string_view help) {
  return begin("histogram", name, help);
}

Exposition& Exposition::begin(std::string_view type, std::string_view name, std::string_view help) {
  family_ = fmt::format("riffle_{}", name);
  text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", family_, help, type);
  return *this;
}

void Exposition::line(std::string_view suffix, std::string_view labels, auto value) {
  const auto braced = labels.empty() ? "" : fmt::format("{{{}}}", labels);
  text_ += fmt::format("{}{}{} {}\n", family_, suffix, braced, value);
}

Exposition& Exposition::sample(std::uint64_t value, std::string_view labels) {
  line("", labels, value);
  return *this;
}

void Exposition::sample(Duration value) {
  line("", "", std::chrono::duration<double>{value}.count());
}

void Exposition::sample(const engine::Histogram& values, double per_unit, std::string_view labels) {
  const auto up_to = [labels](auto end) {
    return fmt::format(R"({}{}le="{}")", labels, labels.empty() ? "" : ",", end);
  };
  std::uint64_t seen = 0;
  for (std::size_t bucket = 0; bucket + 1 < engine::Histogram::bucket_count; ++bucket) {
    seen += values.buckets().at(bucket);
    line("_bucket", up_to(static_cast<double>(engine::Histogram::end_of(bucket)) / per_unit), seen);
  }
  line("_bucket", up_to("+Inf"), values.count());
  line("_sum", labels, static_cast<double>(values.sum()) / per_unit);
  line("_count", labels, values.count());
}

std::string Exposition::label(std::string_view name, std::string_view value) {
  return fmt::format(R"({}="{}")", name, value);
}

}  // namespace riffle::api::http
