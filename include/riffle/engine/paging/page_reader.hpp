#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <optional>

#include "riffle/base/budget.hpp"
#include "riffle/model/page.hpp"
#include "riffle/runtime/waiter.hpp"
#include "riffle/store/store.hpp"

namespace riffle::engine {

/// Reads the pages of one walk, and the two that follow before they are asked for: MongoDB looks
/// for one while the one before is written as JSON and sent. It does so only with idle workers
/// and within a budget. Whatever goes wrong with such a page, it can be read again when asked for.
class PageReader {
public:
  /// A page that was read ahead, and what has happened since its reading began.
  struct Early {
    Page page;
    Clock::duration age;
    std::optional<Instant> earliest_write;
  };

  PageReader(asio::any_io_executor reactor, runtime::WorkerPool& workers, store::Store& store,
             Budget& memory, std::shared_ptr<const Walk> walk);
  PageReader(const PageReader&) = delete;
  PageReader& operator=(const PageReader&) = delete;
  ~PageReader();

  const Walk& walk() const { return *walk_; }

  /// The page of `move`, if it has been read ahead. Waits if that is under way.
  Task<std::optional<Early>> take(Move move, runtime::Waiter& waiter, Deadline deadline);
  /// Reads the page of `move` now, and goes on from it.
  Task<Page> read(Move move, runtime::Waiter& waiter, Deadline deadline);

  /// Lets go of what has been read ahead.
  void drop();

  /// A report of this time may have been written to the walk's collection.
  void note_write(Instant time);

private:
  struct Fetch;
  using Listener = std::function<void(Position)>;

  std::shared_ptr<Listener> listener_for(const Move& move);
  auto work_for(const Move& move, const std::shared_ptr<Listener>& listener) const;
  void learn(const Move& move, const std::optional<Move>& following);
  void extend();
  void finish(Fetch& fetch);

  asio::any_io_executor reactor_;
  runtime::WorkerPool& workers_;
  store::Store& store_;
  Budget& memory_;
  std::shared_ptr<const Walk> walk_;
  /// In the order of travel.
  std::list<Fetch> fetches_;
  /// The move that follows the last of them, as far as is known.
  std::optional<Move> next_;
  // What a fetch is given: as much as the last page took, and as long as the last request had.
  std::size_t page_bytes_ = 0;
  Clock::duration timeout_{};
};

}  // namespace riffle::engine
