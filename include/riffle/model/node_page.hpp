#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/base/text.hpp"
#include "riffle/base/time.hpp"

namespace riffle {

enum class SilentBy : std::uint8_t { time, received };

/// What a node must pass, whatever its data.
struct NodeTests {
  std::optional<TextSearch> contains;
  std::optional<Instant> silent_since;
  SilentBy silent_by = SilentBy::time;

  bool empty() const { return !contains && !silent_since; }
  bool passes_name(std::string_view node, NodeLabels labels, Instant at) const {
    if (!contains || contains->is_in(node)) return true;
    return std::ranges::any_of(labels, [&](const Label& label) {
      return label.times.contains(at) && contains->is_in(label.value);
    });
  }
  /// A node without such a time is silent.
  bool passes_times(std::optional<Instant> latest, std::optional<Instant> received) const {
    return !silent_since || (silent_by == SilentBy::time ? latest : received) < silent_since;
  }
};

/// Asks for a page of a selection's nodes, in storage order.
struct NodePageRequest {
  std::optional<std::string> after;
  std::size_t limit = 0;
};

struct NodePageEnd {
  /// The last node looked at, listed or not.
  std::optional<std::string> last;
  bool has_next = false;
};

struct NodePage {
  struct Entry {
    std::string node;
    /// Absent if all of the node's reports lie in the future.
    std::optional<Instant> latest;
    std::optional<Instant> received;
    /// Those that it has now. Their texts are the selection's.
    std::vector<Label> labels;
  };

  std::vector<Entry> entries;
  NodePageEnd end;
  /// How many nodes pass, on any page. Absent if that is not known.
  std::optional<std::uint64_t> total;
  /// Where the collection may have final slots: the nodes that it has looked at and that have
  /// reports, listed or not.
  std::set<std::string, std::less<>> with_reports;
  std::optional<std::string> warning;
};

}  // namespace riffle
