#pragma once

#include <string>
#include <vector>

#include "riffle/cli/import/json/strings.hpp"

namespace riffle::cli {

/// Follows JSON text a character at a time, to where an array at some path opens. So a document may
/// be of any size. A path has the keys of the objects on the way, and passes through other arrays.
class ArrayFinder {
public:
  explicit ArrayFinder(std::string path) : path_(std::move(path)) {}

  /// After it has said yes, it is to be given what follows that array.
  bool opens_at(char c);

  const std::string& path() const { return path_; }

private:
  std::string path_;
  StringTracker strings_;
  /// The string that came last, with its quotes, unless that is too long to matter.
  std::string last_string_;
  /// For each open object, the path of its present member.
  std::vector<std::string> paths_;
  /// Objects inside those, which are off the path.
  std::size_t other_objects_ = 0;
};

}  // namespace riffle::cli
