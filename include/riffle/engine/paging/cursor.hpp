#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "riffle/model/page.hpp"

namespace riffle::engine {

/// A walk, and the page of it that was last returned.
class Cursor {
public:
  /// Stands on `page`, which `move` read.
  Cursor(std::shared_ptr<const Walk> walk, const Move& move, const Page& page);

  const std::shared_ptr<const Walk>& walk() const { return walk_; }
  std::size_t limit() const { return limit_; }
  std::uint64_t seq() const { return seq_; }

  /// The move to the neighbouring page.
  Move step(Travel travel, std::size_t limit) const;

  /// The move whose reply was lost, if `seen` is one behind. Throws `conflict` if it is further
  /// off.
  std::optional<Move> lost_move(std::uint64_t seen) const;

  /// Stands on `page`, as a new move.
  void advance(const Move& move, const Page& page);

  /// Stands on `page`, which is the last move's page, read again.
  void repeat(const Page& page);

  /// An estimate of the memory held.
  std::size_t bytes() const;

private:
  std::shared_ptr<const Walk> walk_;
  std::size_t limit_;
  std::uint64_t seq_ = 0;
  Move last_move_;
  Start ahead_;
  Start behind_;
  std::size_t walk_bytes_;
};

}  // namespace riffle::engine
