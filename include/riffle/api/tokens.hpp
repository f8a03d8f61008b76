#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/model/names.hpp"

namespace riffle::api {

/// Each may do all that the ones before it may. A guest has shown no token.
enum class Role : std::uint8_t { guest, read, write, admin };

inline constexpr Names<Role, 4> role_names{{"guest", "read", "write", "admin"}};

/// What a token allows.
struct Grant {
  Role role = Role::guest;
  /// Empty for all of them.
  std::vector<std::string> collections;
  /// The token's SHA-256. The token itself is not kept.
  std::string digest;
  /// Its line in the tokens file, by which it can be named without being shown.
  std::size_t line = 0;

  bool covers(std::string_view collection) const;

  /// The one check that every op and route passes. Throws `unauthorized` or `forbidden`.
  void authorize(Role needed, std::optional<std::string_view> collection = {}) const;
};

/// Who may do what.
class Tokens {
public:
  /// Without a tokens file, everyone is an admin.
  Tokens() = default;

  /// Reads lines of `TOKEN ROLE [COLLECTION…]`. An error names `source` and the line, and cites
  /// nothing: any word of a mistyped line may be a token.
  static Tokens parse(std::string_view text, std::string_view source);

  std::size_t size() const { return grants_.size(); }

  /// An unknown token gets a guest's grant. The time taken tells nothing of the known ones.
  std::shared_ptr<const Grant> grant_for(std::string_view token) const;
  std::shared_ptr<const Grant> grant_for_digest(std::string_view digest) const;

private:
  void add(Grant grant);

  std::vector<std::shared_ptr<const Grant>> grants_;
};

}  // namespace riffle::api
