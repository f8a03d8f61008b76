#pragma once

#include <compare>

#include "riffle/codec/bson_view.hpp"

namespace riffle::bson {

/// The order in which MongoDB sorts values: by kind of type, and then by value. Decimals are
/// compared as the nearest double.
std::weak_ordering compare(const Element& a, const Element& b);

/// Member by member.
std::weak_ordering compare(View a, View b);

}  // namespace riffle::bson
