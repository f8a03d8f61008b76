#pragma once

#include <string>
#include <vector>

#include "riffle/api/http/url.hpp"

namespace riffle::api::http {

/// A list in a URL is a repeated name, so `nodes=a,b` asks for one node. That is usually a mistake,
/// but it cannot be refused, since a name may have a comma.
class CommaWarning {
public:
  CommaWarning() = default;
  explicit CommaWarning(const Query& query);

  /// Adds to the reply's `warning`, unless the reply shows that the comma belongs to a node's name.
  void add_to(std::string& reply) const;

private:
  /// The values of `nodes` that have a comma, and the first such value of `fields`.
  std::vector<std::string> nodes_;
  std::string field_;
  bool has_other_nodes_ = false;
};

}  // namespace riffle::api::http
