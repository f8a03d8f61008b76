#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "riffle/engine/paging/page_reader.hpp"
#include "riffle/model/change.hpp"

namespace riffle::engine {

/// Decides for which cursors pages are read ahead, and whether such a page is still true. One is
/// served only if no write through this server can have changed it, and it is a moment old.
class ReadAhead {
public:
  ReadAhead(asio::any_io_executor reactor, runtime::WorkerPool& workers, store::Store& store,
            std::size_t bytes);

  /// For a `scan`, which owns its reader.
  std::unique_ptr<PageReader> reader_for(std::shared_ptr<const Walk> walk);

  /// Reads a cursor's page if the cursor is being walked briskly, and otherwise only takes note.
  /// There is one call at a time for each walk.
  Task<std::optional<Page>> read(std::shared_ptr<const Walk> walk, Move move,
                                 runtime::Waiter& waiter, Deadline deadline);

  /// Marks the pages that the changes may have made untrue.
  void apply(const std::string& collection, std::span<const Change> changes);

  void sweep();

  /// How many of the cursors' pages were read ahead.
  std::uint64_t hits() const { return hits_; }

private:
  struct Walker {
    std::unique_ptr<PageReader> reader;
    Move last_move;
    Clock::time_point last_asked;
    /// Writes have spoiled a page, so the next ones would be read in vain too.
    Clock::time_point resting_until;
  };

  bool pays(const std::shared_ptr<const Walk>& walk, const Move& move);

  asio::any_io_executor reactor_;
  runtime::WorkerPool& workers_;
  store::Store& store_;
  Budget memory_;
  std::unordered_map<const Walk*, std::shared_ptr<Walker>> walkers_;
  std::uint64_t hits_ = 0;
};

}  // namespace riffle::engine
