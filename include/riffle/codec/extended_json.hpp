#pragma once

#include <string_view>

#include "riffle/codec/bson_builder.hpp"
#include "riffle/codec/json_tree.hpp"

namespace riffle::codec {

/// If `object` is exactly an Extended JSON wrapper such as `{"$date":…}`, adds the value that it
/// stands for and returns true.
bool add_wrapped(bson::Builder& builder, std::string_view key, json::Value object);

}  // namespace riffle::codec
