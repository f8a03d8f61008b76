#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "riffle/api/grant.hpp"

namespace riffle::api {

/// Who may do what.
class Tokens {
public:
  /// Without a tokens file, everyone is an admin.
  Tokens() = default;

  /// Reads lines of `TOKEN ROLE [COLLECTION…] [KEY=VALUE…]`. An error names `source` and the line,
  /// and cites nothing: any word of a mistyped line may be a token.
  static Tokens parse(std::string_view text, std::string_view source);

  std::size_t size() const { return grants_.size(); }
  /// In the order of their lines.
  std::span<const std::shared_ptr<const Grant>> grants() const { return grants_; }

  /// An unknown token gets a guest's grant. Only digests are compared, so the time taken tells
  /// nothing of the known tokens.
  std::shared_ptr<const Grant> grant_for(std::string_view token) const;
  std::shared_ptr<const Grant> grant_for_digest(std::string_view digest) const;

private:
  void add(Grant grant);

  std::vector<std::shared_ptr<const Grant>> grants_;
  /// Places among those. Each key is a view of its grant's digest.
  boost::unordered_flat_map<std::string_view, std::size_t> by_digest_;
};

}  // namespace riffle::api
