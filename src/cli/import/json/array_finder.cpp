#include "riffle/cli/import/json/array_finder.hpp"

#include "riffle/client/json.hpp"
#include "riffle/model/path_matcher.hpp"

namespace riffle::cli {
namespace {

/// As in `\u0041`.
constexpr std::size_t longest_escape = 6;

}  // namespace

bool ArrayFinder::opens_at(char c) {
  if (strings_.takes(c)) {
    if (last_string_.size() <= longest_escape * path_.size() + 2) last_string_ += c;
    return false;
  }
  if (c == '{') {
    const bool is_on_path =
        paths_.empty() || (!paths_.back().empty() && lies_within(path_, paths_.back()));
    if (other_objects_ == 0 && is_on_path) {
      paths_.emplace_back();
    } else {
      ++other_objects_;
    }
  } else if (c == '}' && other_objects_ > 0) {
    --other_objects_;
  } else if (c == '}' && !paths_.empty()) {
    paths_.pop_back();
  } else if (c == ':' && other_objects_ == 0 && !paths_.empty()) {
    const auto outer = paths_.size() > 1 ? paths_[paths_.size() - 2] + '.' : "";
    paths_.back() = outer + client::Json{last_string_}.string();
  }
  if (c == ',' || c == ':' || c == '{') last_string_.clear();
  return c == '[' && other_objects_ == 0 && !paths_.empty() && paths_.back() == path_;
}

}  // namespace riffle::cli
