#pragma once

#include <string_view>

#include "riffle/client/json.hpp"

namespace riffle::cli {

/// A path names a top-level member as written, else steps into objects at each dot.
inline client::Json at_path(client::Json object, std::string_view path) {
  if (const auto member = object[path]; !member.text().empty()) return member;
  for (auto dot = path.find('.'); dot != std::string_view::npos; dot = path.find('.')) {
    object = object[path.substr(0, dot)];
    path.remove_prefix(dot + 1);
  }
  return object[path];
}

}  // namespace riffle::cli
