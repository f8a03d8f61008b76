#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>

#include "riffle/engine/paging/page_reader.hpp"
#include "riffle/model/change.hpp"

namespace riffle::engine {

/// Decides for which cursors rows are read ahead, and whether a page of such rows is still true.
/// One is served only if no write through this server can have changed it, and it is a moment old.
class ReadAhead {
public:
  ReadAhead(store::Store& store, std::size_t bytes) : store_(store), memory_(bytes) {}

  /// For a `scan`, which owns its reader.
  PageReader reader_for(std::shared_ptr<const Walk> walk) {
    return {store_, memory_, std::move(walk)};
  }

  /// Reads a cursor's page if the cursor is being walked briskly, and otherwise only takes note.
  /// There is one call at a time for each walk.
  Task<std::optional<Page>> read(std::shared_ptr<const Walk> walk, Move move,
                                 runtime::Waiter& waiter, Deadline deadline);

  /// Takes note of the changes that may have made rows untrue.
  void apply(const std::string& collection, std::span<const Change> changes);

  void sweep();

  /// How many of the cursors' pages were read ahead.
  std::uint64_t hits() const { return hits_; }

private:
  struct Walker {
    PageReader reader;
    Move last_move;
    Clock::time_point last_asked;
    /// Writes have spoiled a page, so the next ones would be read in vain too.
    Clock::time_point resting_until;
    // Since its reader last had nothing.
    Clock::time_point began;
    std::size_t pages = 0;
    std::optional<Instant> earliest_write;

    std::size_t pages_at_once() const;
  };

  bool pays(const std::shared_ptr<const Walk>& walk, const Move& move);

  store::Store& store_;
  Budget memory_;
  std::unordered_map<const Walk*, std::shared_ptr<Walker>> walkers_;
  std::uint64_t hits_ = 0;
};

}  // namespace riffle::engine
