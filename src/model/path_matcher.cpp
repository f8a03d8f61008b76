#include "riffle/model/path_matcher.hpp"

#include <algorithm>

namespace riffle {

PathIndex::PathIndex(std::span<const std::string> paths) {
  numbers_.reserve(paths.size());
  for (std::size_t number = 0; const auto& path : paths) {
    numbers_.emplace(path, number++);
    lengths_ |= length_bit(path);
    if (path.find('.') != std::string::npos) dotted_.push_back(path);
  }
  std::ranges::sort(dotted_);
}

bool PathIndex::has_prefix(std::string_view prefix) const {
  const auto first = std::ranges::lower_bound(dotted_, prefix, std::less<>{});
  return first != dotted_.end() && first->starts_with(prefix);
}

}  // namespace riffle
