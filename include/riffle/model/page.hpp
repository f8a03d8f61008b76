#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "riffle/model/selection.hpp"

namespace riffle {

/// Where a document stands in a walk. It stays meaningful after the document is gone.
struct Position {
  /// Tells apart the collections, layouts and kinds of order in which `place` has a meaning.
  std::uint32_t signature = 0;
  /// The fields that order the document, as BSON.
  std::string place;

  friend bool operator==(const Position&, const Position&) = default;
};

std::uint32_t signature_of(std::string_view description);

std::string to_bookmark(const Position& position);

/// Throws `bad_bookmark`, naming `field`.
Position from_bookmark(std::string_view bookmark, std::string_view field);

/// What is walked: all that stays the same from one page to the next.
struct Walk {
  std::string collection;
  Selection selection;
  Order order = Order::asc;
  Fields fields;
};

std::shared_ptr<const Walk> going_by(Walk walk, const ScopeAndLabels& given);

/// The end of the walk from which travel sets out.
struct FromEnd {
  friend bool operator==(FromEnd, FromEnd) = default;
};
/// Sets out past a position.
struct Past {
  Position position;

  friend bool operator==(const Past&, const Past&) = default;
};
/// Sets out at a position, taking its row too.
struct At {
  Position position;

  friend bool operator==(const At&, const At&) = default;
};
/// Sets out from the moment just before `time`.
struct FromTime {
  Instant time;

  friend bool operator==(const FromTime&, const FromTime&) = default;
};

using Start = std::variant<FromEnd, Past, At, FromTime>;

enum class Travel : std::uint8_t { forward, back };

/// Which page of a walk to read.
struct Move {
  Start start;
  Travel travel = Travel::forward;
  std::size_t limit = 0;
  /// Find out whether there are rows behind the start, instead of assuming so.
  bool look_behind = false;

  friend bool operator==(const Move&, const Move&) = default;
};

inline Order order_of_travel(const Walk& walk, const Move& move) {
  return move.travel == Travel::forward ? walk.order : reversed(walk.order);
}

/// The start that takes exactly the rows which `start` leaves behind, travelling the other way.
Start opposite(const Start& start);

struct Page {
  /// In the walk's order, as a RowSink has written them.
  std::string rows;
  std::size_t count = 0;
  /// How many it has passed over.
  std::size_t misfits = 0;
  std::optional<std::string_view> warning;
  /// Both are absent if the page is empty and nothing lies beyond it.
  std::optional<Position> first;
  std::optional<Position> last;
  bool has_prev = false;
  bool has_next = false;
  /// A report of this time or a later one cannot belong on the page.
  Instant unaffected_from = Instant::max();
};

/// The move that goes on from `page`, which `move` read, if there is more that way.
std::optional<Move> onward(const Move& move, const Page& page);

}  // namespace riffle
