#pragma once

#include <optional>
#include <set>
#include <string>

#include "riffle/store/changes/report_events.hpp"

namespace riffle::service {

/// What one watcher asks to see.
struct WatchFilter {
  std::string collection;
  std::optional<std::set<std::string>> nodes;
  Filter where;
  Fields fields;

  bool has_paths() const { return fields || !where.empty(); }
  bool follows(const store::Change& change) const;
  bool selects(const store::Change& change, const store::Layout& layout) const;
  /// Whether looking for its paths in this one report might hold up the reactor.
  bool is_costly(const store::Change& change) const;
};

/// One line's worth of a watch.
struct Stretch {
  /// A line takes no further row once it has this much.
  static constexpr std::size_t row_bytes = 128 * kibibyte;

  std::string rows;
  store::ResumeToken end;
  /// Whether it stops short of what is there.
  bool has_more = false;
};

struct OwnRead {
  store::CollectionPtr collection;
  Stretch stretch;
  /// As many as fill a line, so that few are fetched twice. Absent once it has caught up.
  std::optional<std::int32_t> events_to_read_next;
};

/// Reads what follows `after` on a stream of its own, which it closes again. Without `after`, it
/// finds the present.
OwnRead read_own_stretch(store::Link& link, const WatchFilter& filter,
                         const std::optional<store::ResumeToken>& after,
                         std::optional<std::int32_t> events);

}  // namespace riffle::service
