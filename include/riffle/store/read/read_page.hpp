#pragma once

#include <functional>

#include "riffle/codec/json_writer.hpp"
#include "riffle/model/page.hpp"
#include "riffle/store/read/row.hpp"
#include "riffle/store/read/row_stream.hpp"
#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// Writes a row as one JSON value.
using RowWriter = std::function<void(json::Writer&, const Layout&, const Row&)>;

Page read_page(Link& link, const Collection& collection, const Walk& walk, const Move& move);

/// From a stream that stands at the move's start. It is left at the start of the next page.
Page read_page_from(RowStream& stream, Link& link, const Collection& collection, const Walk& walk,
                    const Move& move);

/// With the rows in another form.
Page read_page_as(Link& link, const Collection& collection, const Walk& walk, const Move& move,
                  const RowWriter& write);

}  // namespace riffle::store
