#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "riffle/api/http/url.hpp"
#include "riffle/api/reply.hpp"

namespace riffle::api::http {

/// A list in a URL is a repeated name, so `nodes=a,b` asks for one node. That is usually a mistake,
/// but it cannot be refused, since a name may have a comma.
class CommaWarning {
public:
  CommaWarning() = default;
  explicit CommaWarning(const Query& query);

  /// Empty unless a value of `nodes` has a comma.
  const NodeObserver& observer() const { return observer_; }

  /// Adds to the reply's `warning`, unless the observer has learnt that the comma is part of a
  /// name.
  void add_to(ReadReply& reply) const;

private:
  /// The first values of `nodes` and of `fields` that have a comma.
  std::string node_;
  std::string field_;
  std::shared_ptr<std::atomic<bool>> is_name_;
  NodeObserver observer_;
};

}  // namespace riffle::api::http
