#pragma once

#include <cstdint>
#include <string_view>

#include <bson/bson.h>
#include <libdeflate.h>

#include "riffle/codec/pack/pack.hpp"

// What the builder and the readers of a pack agree on.
namespace riffle::codec::pack_format {

inline constexpr std::string_view outlines_member = "pack:outlines";

inline std::string member_of_column(bool is_own, std::string_view path) {
  return member_for_path(is_own ? "pack:own" : "pack:data", path);
}

/// Which of a column's sequences has a value.
enum class Sequence : std::uint8_t { none, numbers, integers, object_ids, texts };

inline Sequence sequence_of(char type) {
  switch (static_cast<std::uint8_t>(type)) {
    case BSON_TYPE_DOUBLE:
    case BSON_TYPE_INT32:
    case BSON_TYPE_INT64: return Sequence::numbers;
    case BSON_TYPE_BOOL:
    case BSON_TYPE_DATE_TIME:
    case BSON_TYPE_TIMESTAMP: return Sequence::integers;
    case BSON_TYPE_OID: return Sequence::object_ids;
    case BSON_TYPE_DOCUMENT:
    case BSON_TYPE_NULL: return Sequence::none;
    default: return Sequence::texts;
  }
}

// What a member begins with in an outline.
inline constexpr std::uint64_t end_of_object = 0;
inline constexpr std::uint64_t in_others = 1;
inline constexpr std::uint64_t in_first_column = 2;

inline std::uint32_t checksum_of(std::string_view bytes) {
  return libdeflate_crc32(0, bytes.data(), bytes.size());
}

}  // namespace riffle::codec::pack_format
