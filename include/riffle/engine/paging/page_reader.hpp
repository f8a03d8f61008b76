#pragma once

#include <memory>
#include <optional>

#include "riffle/base/budget.hpp"
#include "riffle/runtime/waiter.hpp"
#include "riffle/store/read/page_stream.hpp"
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

  PageReader(store::Store& store, Budget& memory, std::shared_ptr<const Walk> walk)
      : store_(store), budget_(memory), memory_(memory), walk_(std::move(walk)) {}

  const Walk& walk() const { return *walk_; }

  /// Rows are fetched `rows_at_once` at a time. For `not_before`, see ReadAheadPlan.
  Task<Result> read(Move move, std::size_t rows_at_once,
                    std::optional<Clock::time_point> not_before, runtime::Waiter& waiter,
                    Deadline deadline);

  bool has_read_ahead() const { return stream_ != nullptr; }
  /// Lets go of what has been read ahead.
  void drop();

private:
  bool reserve_memory();

  store::Store& store_;
  Budget& budget_;
  Budget::Permit memory_;
  std::shared_ptr<const Walk> walk_;
  std::unique_ptr<store::PageStream> stream_;
  /// Of one batch from each of the walk's ranges.
  std::size_t batch_bytes_ = 0;
};

}  // namespace riffle::engine
