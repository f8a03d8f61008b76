#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>

#include "riffle/base/budget.hpp"
#include "riffle/runtime/waiter.hpp"
#include "riffle/store/changes/change.hpp"
#include "riffle/store/read/read_page.hpp"
#include "riffle/store/store.hpp"

namespace riffle::engine {

/// Reads the pages of one walk in turn. Between them it keeps the rows that were fetched beyond the
/// last, while MongoDB looks for more. Where the budget has no room for that, it reads each page by
/// itself.
class PageReader {
public:
  struct Result {
    Page page;
    bool was_read_ahead = false;
  };

  PageReader(store::Store& store, Budget::Permit memory, std::shared_ptr<const Walk> walk,
             store::RowFormat format)
      : store_(store),
        memory_(std::move(memory)),
        walk_(std::move(walk)),
        format_(std::move(format)) {}

  /// Rows are fetched `rows_at_once` at a time. For `not_before`, see ReadAheadPlan.
  Task<Result> read(Move move, std::size_t rows_at_once,
                    std::optional<Clock::time_point> not_before, runtime::Waiter& waiter,
                    Deadline deadline);

  /// The pages that follow go by these.
  void go_by(const ScopeAndLabels& given);

  bool has_read_ahead() const { return stream_ != nullptr; }
  /// Lets go of what has been read ahead.
  void drop();

private:
  bool reserve_memory();

  store::Store& store_;
  Budget::Permit memory_;
  std::shared_ptr<const Walk> walk_;
  store::RowFormat format_;
  std::unique_ptr<store::PageStream> stream_;
  /// Of one batch from each of the walk's ranges.
  std::size_t batch_bytes_ = 0;
};

/// Decides for which cursors rows are read ahead, and whether a page of such rows is still true.
/// Such a page is served only if it is at most 100 ms old, and no write through this server can
/// have changed it.
class ReadAhead {
public:
  ReadAhead(store::Store& store, std::size_t bytes);

  /// For a `scan`, which owns its reader.
  PageReader reader_for(std::shared_ptr<const Walk> walk, store::RowFormat format, Holder holder) {
    return {store_, Budget::Permit{memory_, holder}, std::move(walk), std::move(format)};
  }

  /// Reads a cursor's page as JSON if its pages are asked for in quick succession. Otherwise it
  /// only notes the request, and the caller reads the page. There is one call at a time for each
  /// walk.
  Task<std::optional<Page>> read(std::shared_ptr<const Walk> walk, Move move,
                                 runtime::Waiter& waiter, Deadline deadline);

  /// Takes note of the changes that may have made rows untrue.
  void apply(const std::string& collection, std::span<const store::Change> changes);

  void sweep();

  /// How many of the cursors' pages were read ahead.
  std::uint64_t hits() const { return hits_; }

private:
  struct Walker {
    PageReader reader;
    Budget::Permit place;
    Move last_move;
    Clock::time_point last_asked;
    /// Set when a write has outdated a page, since the next ones would be outdated too.
    Clock::time_point paused_until;
    // These count from when the reader last held no rows.
    Clock::time_point began;
    std::size_t pages = 0;
    std::optional<Instant> earliest_write;

    std::size_t pages_at_once() const;
  };

  bool should_read_ahead(const std::shared_ptr<const Walk>& walk, const Move& move, Holder holder);

  store::Store& store_;
  Budget memory_;
  Budget places_;
  std::unordered_map<const Walk*, std::shared_ptr<Walker>> walkers_;
  std::uint64_t hits_ = 0;
};

}  // namespace riffle::engine
