#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "riffle/codec/bson_builder.hpp"

namespace riffle::store {

/// A place in MongoDB's history. Later places compare greater.
struct ResumeToken {
  /// In hexadecimal.
  std::string data;
  /// The types of the numbers in `data`, if any needs saying. They play no part in the order, but
  /// MongoDB cannot read some tokens without them.
  std::string type_bits;

  /// The place just before all that happened at a cluster time. Any stream can begin there, whereas
  /// MongoDB resumes after an event only in a stream that has that event.
  static ResumeToken before(std::uint64_t cluster_time);
  bool is_only_a_time() const;

  static ResumeToken from_bson(bson::View token);
  bson::Document to_bson() const;

  /// As a bookmark holds it: `data`, and then a colon and the type bits, if there are any.
  static ResumeToken from_text(std::string_view text);
  std::string to_text() const;

  /// The cluster time of the place.
  std::uint64_t cluster_time() const;

  bool empty() const { return data.empty(); }
  std::size_t size() const { return data.size(); }

  friend bool operator==(const ResumeToken& a, const ResumeToken& b) { return a.data == b.data; }
  friend auto operator<=>(const ResumeToken& a, const ResumeToken& b) { return a.data <=> b.data; }
};

}  // namespace riffle::store
