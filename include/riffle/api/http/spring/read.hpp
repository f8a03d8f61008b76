#pragma once

#include <functional>
#include <string>

#include "riffle/api/http/routes.hpp"

namespace riffle::api::http {

/// What a Spring route asks of a collection.
struct SpringRead {
  std::string collection;
  Priority priority = Priority::quick;
  /// Gives the reply's `data`, as JSON. It runs on a worker, so it must own what it uses.
  std::function<std::string(store::Link&, const store::Collection&)> read;
  /// The `data` if there is no such collection.
  std::string if_unknown = "null";
};

/// Checks that the client may use the collection and that it is `key`/`s`, then reads and replies.
Task<> answer_with(Client& client, const Request& request, Responder& responder, SpringRead spring);

}  // namespace riffle::api::http
