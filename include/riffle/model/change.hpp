#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "riffle/base/time.hpp"

namespace riffle {

/// Something that may have happened to a collection's reports, through this server or any other.
struct Change {
  enum class Kind : std::uint8_t {
    insert,
    update,
    erase,
    /// The collection has been given a definition, so every document may read differently.
    define,
  };

  Kind kind = Kind::insert;
  /// Absent if it is not known. Empty in a collection without nodes.
  std::optional<std::string> node;
  /// No earlier report is concerned.
  Instant time = first_time;
  /// The key of a report that was changed or erased, if the node that it had before is not known.
  std::optional<std::string> key;
  /// This server has made it. Otherwise a change stream has brought it.
  bool is_own = true;
};

}  // namespace riffle
