#pragma once

#include <compare>
#include <string>

namespace riffle::store {

/// A place in MongoDB's history. Later places compare greater.
struct ResumeToken {
  /// In hexadecimal.
  std::string data;

  bool empty() const { return data.empty(); }
  std::size_t size() const { return data.size(); }

  friend bool operator==(const ResumeToken& a, const ResumeToken& b) { return a.data == b.data; }
  friend auto operator<=>(const ResumeToken& a, const ResumeToken& b) { return a.data <=> b.data; }
};

}  // namespace riffle::store
