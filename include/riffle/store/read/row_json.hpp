#pragma once

#include "riffle/codec/json_writer.hpp"
#include "riffle/codec/projection.hpp"
#include "riffle/store/read/row.hpp"

namespace riffle::store {

/// Writes the members of a row's object, without the braces.
void write_row_members(json::Writer& out, const Layout& layout, const Row& row,
                       codec::Projection& fields);

void write_row(json::Writer& out, const Layout& layout, const Row& row, codec::Projection& fields);

}  // namespace riffle::store
