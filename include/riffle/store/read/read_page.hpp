#pragma once

#include <functional>

#include "riffle/codec/json_writer.hpp"
#include "riffle/model/page.hpp"
#include "riffle/store/catalog/collection.hpp"
#include "riffle/store/read/row.hpp"

namespace riffle::store {

/// Writes a row as one JSON value.
using RowWriter = std::function<void(json::Writer&, const Layout&, const Row&)>;

/// Told where a page is likely to end, between fetching its rows and writing them.
using EndListener = std::function<void(Position)>;

Page read_page(Link& link, const Collection& collection, const Walk& walk, const Move& move,
               const EndListener& on_likely_end = {});

/// With the rows in another form.
Page read_page_as(Link& link, const Collection& collection, const Walk& walk, const Move& move,
                  const RowWriter& write);

}  // namespace riffle::store
