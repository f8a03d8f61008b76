#include "riffle/model/page.hpp"

namespace riffle {

Start opposite(const Start& start) {
  if (const auto* past = std::get_if<Past>(&start)) return At{past->position};
  if (const auto* at = std::get_if<At>(&start)) return Past{at->position};
  return start;
}

}  // namespace riffle
