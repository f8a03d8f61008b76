#pragma once

#include <optional>
#include <vector>

#include "riffle/codec/data.hpp"
#include "riffle/codec/json_writer.hpp"
#include "riffle/model/selection.hpp"

namespace riffle::codec {

/// A `fields`, prepared for writing many reports. It is for one thread.
class Projection {
public:
  /// Keeps all of the data.
  Projection() = default;
  explicit Projection(const Fields& fields);

  bool keeps_all() const { return !matcher_; }

  /// Writes the members that are kept, as an object, in their stored order.
  void write(json::Writer& out, const Data& data);

private:
  std::optional<BsonPathMatcher> matcher_;
  /// Where each element that is kept begins.
  std::vector<const char*> kept_;
};

}  // namespace riffle::codec
