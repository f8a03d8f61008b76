#pragma once

#include <cstdint>
#include <string_view>

namespace riffle::api {

/// A field of a request. It has the same type in every op that takes it.
struct Field {
  enum class Type : std::uint8_t {
    text,
    time,
    integer,
    flag,
    texts,
    object,
    objects,
    flag_or_object
  };

  std::string_view name;
  Type type;
  std::string_view summary;
};

/// Null if no op has a field of that name.
const Field* find_field(std::string_view name);

}  // namespace riffle::api
