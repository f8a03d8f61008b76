#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "riffle/store/catalog/fit.hpp"

namespace riffle::store {

/// A field that holds many readings, each with its own time.
struct SampleArray {
  std::string path;
  /// Its items are `[time, value]`, and not objects.
  bool has_pairs = false;
};

/// What some documents look like. Fields are picked by their names and values, so it is advice for
/// a person, and nothing to act on unasked.
struct Guess {
  /// The most telling shape that more than half of them fit. It is never `oid` if they have a time.
  std::optional<Shape> shape;
  /// Of the documents, rounded up.
  std::size_t percent_of_misfits = 0;
  std::optional<std::string> node_field;
  std::optional<std::string> time_field;
  /// Without a shape: why `define` would refuse those two fields, if it would.
  std::optional<std::string> refusal;
  /// With this there is no shape.
  std::optional<SampleArray> samples;
};

Guess guess_shape(const Listing& listing, const Documents& documents);

}  // namespace riffle::store
