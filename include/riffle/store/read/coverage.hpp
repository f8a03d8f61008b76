#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace riffle::store {

/// What an aggregate or a count has read, and what it has had to leave out.
struct Coverage {
  std::size_t rows_read = 0;
  std::size_t misfits = 0;
  std::optional<std::string> warning;
};

}  // namespace riffle::store
