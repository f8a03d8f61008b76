#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/base/budget.hpp"
#include "riffle/model/names.hpp"
#include "riffle/model/scope.hpp"

namespace riffle::api {

/// Each may do all that the ones before it may, except that `read` may not `put`. A guest has shown
/// no token.
enum class Role : std::uint8_t { guest, put, read, write, admin };

inline constexpr Names<Role, 5> role_names{{"guest", "put", "read", "write", "admin"}};

enum class Quota : std::uint8_t { reports_per_second, requests_per_second, connections };

inline constexpr Names<Quota, 3> quota_names{
    {"reports-per-second", "requests-per-second", "connections"}};

/// What a token allows.
struct Grant {
  Role role = Role::guest;
  /// Empty for all of them.
  std::vector<std::string> collections;
  /// Null if it has the whole of each.
  ScopePtr scope;
  /// In the order of `Quota`, and 0 where it has none.
  std::array<std::uint32_t, quota_names.words.size()> quotas{};
  /// The token's SHA-256. The token itself is not kept.
  std::string digest;
  /// It follows from the digest, and so outlasts a new tokens file.
  Holder holder = 0;
  /// Its line in the tokens file, by which it can be named without being shown.
  std::size_t line = 0;

  std::uint32_t quota(Quota which) const { return quotas.at(static_cast<std::size_t>(which)); }

  bool covers(std::string_view collection) const;

  /// The one check that every op and route passes. Throws `unauthorized` or `forbidden`.
  void authorize(Role needed, std::optional<std::string_view> collection = {}) const;

  /// In words, for an operator.
  std::string describe() const;
};

}  // namespace riffle::api
