#pragma once

#include <variant>

#include <fmt/format.h>

#include "riffle/codec/json_writer.hpp"
#include "riffle/model/aggregate/accumulator.hpp"

namespace riffle::api {

/// Visits a Figure.
struct FigureWriter {
  json::Writer& out;

  void operator()(std::monostate /*none*/) const { out.value(nullptr); }
  void operator()(WideInteger integer) const { out.value(json::Raw{fmt::format("{}", integer)}); }
  void operator()(auto real_or_time) const { out.value(real_or_time); }
};

}  // namespace riffle::api
