#pragma once

#include "riffle/codec/json_writer.hpp"
#include "riffle/codec/projection.hpp"
#include "riffle/store/read/row.hpp"

namespace riffle::store {

/// Writes the members of a row's object, without the braces.
void write_row_members(json::Writer& out, const Layout& layout, const Row& row,
                       codec::Projection& fields);

void write_row(json::Writer& out, const Layout& layout, const Row& row, codec::Projection& fields);

/// Throws `too_large`, naming the row's key, if no reply can hold its `json_bytes`.
void check_row_size(std::size_t json_bytes, std::size_t reply_bytes, const Layout& layout,
                    bson::View document);

}  // namespace riffle::store
