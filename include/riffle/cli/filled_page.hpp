#pragma once

#include "riffle/cli/remote.hpp"

namespace riffle::cli {

/// The page at `place`, or, while `where` leaves that empty, the one beyond it.
inline client::Page filled_page(Remote& remote, const client::Query& query, client::Place place) {
  const bool backward = !place.before.empty();
  while (true) {
    auto page = remote.page(query, place);
    if (!page.rows().empty() || !(backward ? page.has_prev() : page.has_next())) return page;
    place = backward ? client::Place{.before = page.first()} : client::Place{.after = page.last()};
  }
}

}  // namespace riffle::cli
