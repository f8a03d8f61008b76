#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"
#include "riffle/base/time.hpp"
#include "riffle/model/key.hpp"

namespace riffle {

inline constexpr std::size_t node_bytes = 200;

inline bool is_node(std::string_view text) {
  return !text.empty() && text.size() <= node_bytes && is_printable(text);
}

/// Throws a `bad_request` that names `field`, unless `is_node`.
inline void check_node(std::string_view text, std::string_view field) {
  if (is_node(text)) return;
  throw bad_field(
      field, "must be 1 to " + std::to_string(node_bytes) + " bytes without control characters");
}

struct Report {
  /// Empty if none was given, which suits only a collection without nodes.
  std::string node;
  Instant time;
  Instant received;
  /// A BSON document.
  std::string data;
  /// If it came without a time of its own. Equal data then does not make it a resend.
  std::optional<ArrivalId> arrival_id;
};

enum class OnConflict : std::uint8_t { reject, replace, merge };
enum class Status : std::uint8_t { stored, unchanged, updated };

struct Receipt {
  Status status = Status::stored;
  std::string key;
};

/// What became of one report of a put.
using Outcome = std::variant<Receipt, Error>;

}  // namespace riffle
