#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "riffle/base/time.hpp"
#include "riffle/engine/metrics/histogram.hpp"

namespace riffle::api::http {

/// Writes Prometheus's text format. Label values come from riffle's own tables, never from a
/// client, so they are bounded and need no escaping.
class Exposition {
public:
  /// Begins a family; `riffle_` is put before its name. Samples belong to the last one begun.
  Exposition& counter(std::string_view name, std::string_view help);
  Exposition& gauge(std::string_view name, std::string_view help);
  Exposition& histogram(std::string_view name, std::string_view help);

  Exposition& sample(std::uint64_t value, std::string_view labels = {});
  /// In seconds.
  void sample(Duration value);
  /// Values are divided by `per_unit`.
  void sample(const engine::Histogram& values, double per_unit, std::string_view labels = {});

  static std::string label(std::string_view name, std::string_view value);

  std::string text() && { return std::move(text_); }

private:
  Exposition& begin(std::string_view type, std::string_view name, std::string_view help);
  void line(std::string_view suffix, std::string_view labels, auto value);

  std::string family_;
  std::string text_;
};

}  // namespace riffle::api::http
