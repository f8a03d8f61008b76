#include "riffle/model/page.hpp"

namespace riffle {

Start opposite(const Start& start) {
  if (const auto* past = std::get_if<Past>(&start)) return At{past->position};
  if (const auto* at = std::get_if<At>(&start)) return Past{at->position};
  return start;
}

std::optional<Move> onward(const Move& move, const Page& page) {
  const bool is_forward = move.travel == Travel::forward;
  if (!(is_forward ? page.has_next : page.has_prev)) return std::nullopt;
  return Move{Past{is_forward ? *page.last : *page.first}, move.travel, move.limit};
}

}  // namespace riffle
