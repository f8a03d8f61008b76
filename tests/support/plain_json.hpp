#pragma once

#include <string>
#include <string_view>

#include "riffle/base/time.hpp"
#include "riffle/codec/bson_view.hpp"

// The JSON that riffle must write, byte for byte, made in the plainest way: with libbson's
// iterator and the C and C++ libraries, a character at a time.
namespace riffle::testing {

std::string plain_json(bson::View document);
std::string plain_json(std::string_view text);
/// For the years 1970 to 9999.
std::string plain_json(Instant time);

}  // namespace riffle::testing
