#pragma once

#include <variant>

#include <fmt/format.h>

#include "riffle/codec/json_writer.hpp"
#include "riffle/model/aggregate/figure.hpp"

namespace riffle::api {

/// Visits a Figure.
struct FigureWriter {
  json::Writer& out;

  void operator()(std::monostate /*none*/) const { out.value(nullptr); }
  void operator()(WideInteger integer) const { out.value(json::Raw{fmt::format("{}", integer)}); }
  void operator()(Number number) const { std::visit(*this, to_figure(number)); }
  void operator()(const auto& scalar) const { out.value(scalar); }

  template <class Amount>
  void operator()(const Tally<Amount>& tally) const {
    out.array([&] {
      for (const auto& [value, amount] : tally) {
        out.object([&] {
          out.key("value");
          std::visit(*this, value);
          write_amount(amount);
        });
      }
    });
  }

  void write_amount(std::uint64_t count) const { out.member("count", count); }
  void write_amount(Duration duration) const {
    out.key("seconds");
    std::visit(*this, in_seconds(duration));
  }
};

}  // namespace riffle::api
