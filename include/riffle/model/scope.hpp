#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/model/labels/match.hpp"

namespace riffle {

/// The part of each collection that a token is confined to: some nodes, at the times at which they
/// have some labels. It never changes, so any thread may use it.
class Scope {
public:
  /// A node must be one of `nodes`, begin with one of `prefixes`, and have one of the values of
  /// each label. An empty list asks nothing.
  struct Terms {
    std::vector<std::string> nodes;
    std::vector<std::string> prefixes;
    std::map<std::string, std::vector<std::string>> labels;

    bool empty() const { return nodes.empty() && prefixes.empty() && labels.empty(); }
  };

  explicit Scope(Terms terms);

  /// In order, and without repeats.
  const Terms& terms() const { return terms_; }
  /// Its tests of labels. Null if it has none.
  const Match* match() const { return match_.get(); }
  /// What all its prefixes begin with.
  std::string_view common_prefix() const;

  /// Whether a node passes by its id. `ignores_case` is for ObjectIds and UUIDs.
  bool has_node(std::string_view node, bool ignores_case) const;
  /// Those of some times at which a node lies in it.
  Windows times_of(std::string_view node, bool ignores_case, NodeLabels labels,
                   Window within) const;

private:
  Terms terms_;
  std::unique_ptr<const Match> match_;
};

using ScopePtr = std::shared_ptr<const Scope>;

}  // namespace riffle
