#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/client/json.hpp"
#include "riffle/model/path_matcher.hpp"

namespace riffle::cli {

/// Finds paths in JSON objects, by the same rules as the server does in documents.
class JsonPaths {
public:
  explicit JsonPaths(std::span<const std::string> paths) : matcher_(paths), count_(paths.size()) {}

  /// The value at each path. One that the object lacks is absent.
  std::vector<client::Json> values_in(client::Json object) {
    std::vector<client::Json> values(count_);
    const auto hides_nothing = [](std::string_view /*key*/) { return false; };
    for (const auto& match : matcher_.match(object.members(), hides_nothing)) {
      values[match.path] = match.member.value;
    }
    return values;
  }

private:
  struct Syntax {
    using Member = client::Json::Member;

    static std::string_view key_of(const Member& member) { return member.name; }
    static bool is_object(const Member& member) { return member.value.is_object(); }
    static std::vector<Member> members_of(const Member& member) { return member.value.members(); }
  };

  PathMatcher<Syntax> matcher_;
  std::size_t count_;
};

inline client::Json at_path(client::Json object, const std::string& path) {
  return JsonPaths{{&path, 1}}.values_in(object).front();
}

}  // namespace riffle::cli
