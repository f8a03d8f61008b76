#pragma once

#include <string_view>

#include "riffle/codec/bson_builder.hpp"
#include "riffle/codec/json_tree.hpp"

namespace riffle::codec {

/// If `object` is exactly an Extended JSON wrapper such as `{"$date":…}`, adds the value that it
/// stands for and returns true.
bool add_wrapped(bson::Builder& builder, std::string_view key, json::Value object);

/// Adds an object whose members are converted already. The one wrapper that holds data, code with
/// a scope, is recognised here, so that its data is checked and counted in depth like any other.
void add_object(bson::Builder& builder, std::string_view key, bson::View object);

}  // namespace riffle::codec
