#pragma once

#include <functional>

#include "riffle/codec/json_writer.hpp"
#include "riffle/model/page.hpp"
#include "riffle/store/read/range_reader.hpp"

namespace riffle::store {

/// Writes a row as one JSON value.
using RowWriter = std::function<void(json::Writer&, const Layout&, const Row&)>;

/// Told where a page is likely to end, between fetching its rows and writing them.
using Foresight = std::function<void(Position)>;

Page read_page(Link& link, const Walk& walk, const Move& move, const Foresight& foresee = {});

/// With the rows in another form.
Page read_page(Link& link, const Collection& collection, const Walk& walk, const Move& move,
               const RowWriter& write);

}  // namespace riffle::store
