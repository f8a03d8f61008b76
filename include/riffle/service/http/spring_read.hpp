#pragma once

#include <functional>
#include <string>

#include "riffle/service/http/routes.hpp"

namespace riffle::store {
struct Collection;
}

namespace riffle::service::http {

/// What a Spring route asks of a collection.
struct SpringRead {
  std::string collection;
  Priority priority = Priority::quick;
  /// Gives the reply's `data`, as JSON. It runs on a worker, so it must own what it uses.
  std::function<std::string(store::Link&, const store::Collection&)> read;
  /// The `data` if there is no such collection.
  std::string if_unknown = "null";
};

/// Checks that the client may use the collection and that it is `key`/`s`, then reads.
Task<Response> answer_with(Client& client, SpringRead request);

}  // namespace riffle::service::http
