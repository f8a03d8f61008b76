#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/model/filter.hpp"
#include "riffle/model/labels/node_labels.hpp"

namespace riffle {

/// A `match`, prepared for testing many nodes. It never changes, so any thread may use it.
class Match {
public:
  /// The paths of the filter are names of labels, and its operands text, but for `exists`. Throws
  /// `bad_request` for a pattern that is wrong, and `too_large` for too many.
  explicit Match(const Filter& filter);
  Match(const Match&) = delete;
  Match& operator=(const Match&) = delete;
  ~Match();

  /// Those of some times at which a node passes.
  Windows times_of(std::string_view node, NodeLabels labels, Window within) const;

  /// Whether it has a way to pass without any test, as `{}` has.
  bool tests_nothing() const;
  /// Whether only a node that has some label can pass.
  bool needs_label() const { return needs_label_; }
  /// A node can pass only with one of these. Empty if there is no such list.
  std::span<const Label> needs_one_of() const { return needs_one_of_; }

  /// An estimate of the memory that it can come to hold.
  std::size_t bytes() const { return bytes_; }
  /// About how many times `times_of` may go over a node's id and labels.
  std::size_t rounds() const { return rounds_; }

private:
  struct Test;
  struct Tests;

  Tests prepare(const Filter& filter);
  Test prepare(const Condition& condition);
  std::vector<Label> labels_needed_by(const Tests& tests) const;

  /// Those that it tests.
  std::vector<std::string> names_;
  std::size_t patterns_ = 0;
  std::size_t bytes_ = 0;
  std::size_t rounds_ = 0;
  std::unique_ptr<const Tests> root_;
  bool needs_label_;
  std::vector<Label> needs_one_of_;
};

}  // namespace riffle
