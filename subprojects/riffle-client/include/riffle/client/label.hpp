#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "riffle/client/batch.hpp"
#include "riffle/client/time.hpp"

namespace riffle::client {

/// Sets or removes some labels of one node, for the times from `from` up to `to`.
struct LabelChange {
  std::string node;
  /// Names with their values. Without a value, the label is removed.
  std::vector<std::pair<std::string, std::optional<std::string>>> set;
  /// Without this it may only add. `Time{}` corrects a label for all time.
  std::optional<Time> from;
  std::optional<Time> to;
};

/// As an item of the `changes` of a `label` request.
std::string to_json(const LabelChange& change);

/// A change that was applied just before its connection broke does not count as `changed`.
struct LabelResult {
  std::size_t changed = 0;
  std::vector<PutResult::Failure> failed;
};

}  // namespace riffle::client
