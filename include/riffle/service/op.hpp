#pragma once

#include <span>
#include <string_view>

#include "riffle/service/event.hpp"
#include "riffle/service/tokens.hpp"

namespace riffle::service {

class Call;

/// Answers a request through `call`, or throws an Error.
using Handler = Task<>(Call& call);

struct Op {
  std::string_view name;
  Handler* handle = nullptr;
  Role needs = Role::read;
  /// It works on the collection in `coll`.
  bool uses_coll = true;
  /// It takes the fields of a selection.
  bool selects = false;
  /// Its other fields, with a space between each.
  std::string_view fields;
  /// It may start before the puts ahead of it are done.
  bool joins_puts = false;
  /// It answers with many lines, for as long as the client likes.
  bool streams = false;
  std::string_view summary;
  /// The examples work when sent in the order of the table, on an empty database.
  std::string_view example;
};

inline constexpr std::string_view common_fields = "op id coll tz timeout";
inline constexpr std::string_view selection_fields = "node nodes from to where";

/// The one table that feeds dispatch, permissions, help and counters.
std::span<const Op> ops();

/// Null if there is none of that name, in any letter case.
const Op* find_op(std::string_view name);

}  // namespace riffle::service
