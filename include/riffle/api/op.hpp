#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "riffle/api/responder.hpp"

namespace riffle::api {

/// Answers a request through the responder, or throws an Error.
using Handler = Task<>(Client& client, const Request& request, Responder& responder);

/// Reads the reports of a request, perhaps off the reactor. Throws an Error if none is to be
/// stored.
using PutReader = Puts(const Request& request, std::string_view payload);

struct Op {
  std::string_view name;
  Handler* handle = nullptr;
  /// If it stores reports.
  PutReader* read_puts = nullptr;
  Role needs = Role::read;
  /// It is about a whole collection or the whole server, so a token with a scope may not use it.
  bool needs_whole = false;
  /// It works on the collection in `coll`.
  bool uses_coll = true;
  /// The fields of a selection that it takes, with a space between each.
  std::string_view selects;
  /// Its other fields.
  std::string_view fields;
  /// It changes what is stored, or a cursor, so over HTTP it needs a POST.
  bool has_effect = false;
  /// Its reply has labels, even if its request says nothing of them.
  bool shows_labels = false;
  /// Its fields are another service's. Unknown ones are let through, and the common ones not read.
  bool has_foreign_fields = false;
  Answer answer = Answer::single;
  std::string_view summary;
  /// The examples work when sent in the order of the table, on an empty database.
  std::string_view example;

  /// Those of a selection, if it takes one, and then its own.
  std::vector<std::string_view> field_names() const;
};

inline constexpr std::string_view common_fields = "op id coll tz timeout";
inline constexpr std::string_view selection_fields = "node nodes prefix match from to where";

/// The one table that feeds dispatch, permissions, help and counters.
std::span<const Op> ops();

/// Null if there is none of that name, in any letter case.
const Op* find_op(std::string_view name);
Error unknown_op(std::string_view name);

namespace handlers {

Handler put, label, erase, define, undefine;
Handler get, latest, page, scan, count, aggregate, nodes, fleet, fields, labels, watch;
Handler open, next, prev, seek, close;
Handler oid, ping, help, info, stats, collections;
Handler auth, clients;
PutReader read_put;

}  // namespace handlers
}  // namespace riffle::api
