#pragma once

#include <optional>
#include <string_view>

#include "riffle/base/limits.hpp"
#include "riffle/codec/bson_builder.hpp"
#include "riffle/codec/json_tree.hpp"

namespace riffle::codec {

/// A report's data. Throws an Error that names the field of any value that would not survive.
bson::Document data_to_bson(json::Value data, const Limits& limits);

/// The checks that are left for data that is BSON already: its size, and its top-level fields.
void check_data(bson::View data, const Limits& limits);

/// A document with the one member `key`. Throws likewise.
bson::Document member_to_bson(std::string_view key, json::Value value);

/// If `object` is exactly an Extended JSON wrapper such as `{"$date":…}`, adds the value that it
/// stands for and returns true.
bool add_wrapped(bson::Builder& builder, std::string_view key, json::Value object);

/// Nothing for a number that neither 64 bits nor a double can hold.
std::optional<Number> to_exact_number(json::Value number);

}  // namespace riffle::codec
