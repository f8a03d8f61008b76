#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "riffle/base/limits.hpp"
#include "riffle/codec/pack/pack.hpp"
#include "riffle/model/definition.hpp"

namespace riffle::codec {

/// Makes one pack. The shape must outlive it.
class PackBuilder {
public:
  /// Of the data.
  static constexpr std::size_t most_paths = 10'000;
  /// Of all its paths together.
  static constexpr std::size_t most_path_bytes = 8 * mebibyte;

  explicit PackBuilder(const Shape& shape) : shape_(shape), nested_fields_(shape.nested_fields()) {}

  /// Documents as they are stored, in order of time, and only until it is full.
  void add(bson::View document, Instant time);

  std::size_t rows() const { return times_.size(); }
  Instant last_time() const { return times_.back(); }
  /// Whether it has enough. It takes more only to keep the rows of one instant together.
  bool has_enough() const { return times_.size() >= usual_rows || bytes_ >= usual_bytes; }
  bool is_full() const { return times_.size() == Pack::most_rows || bytes_ >= 3 * usual_bytes; }
  /// It is then of no more use.
  bool has_too_many_paths() const { return paths_ > most_paths || path_bytes_ > most_path_bytes; }

  /// It must have a row.
  bson::Document finish() const;

private:
  static constexpr std::size_t usual_rows = 4'096;
  /// Of its documents.
  static constexpr std::size_t usual_bytes = 4 * mebibyte;

  /// Texts that lie one after another.
  struct Texts {
    void end_one() { ends.push_back(bytes.size()); }
    std::vector<std::string_view> views() const;

    std::string bytes;
    std::vector<std::size_t> ends;
  };

  struct Values {
    void add(std::size_t row, const bson::Element& value);

    bool is_own = false;
    std::string path;
    /// The number of the last outline that has it.
    std::size_t outline = SIZE_MAX;

    // One of each for each value.
    std::vector<std::int64_t> rows;
    std::string types;

    Numbers numbers;
    std::vector<std::int64_t> integers;
    std::vector<std::int64_t> id_heads;
    std::vector<std::int64_t> id_tails;
    Texts texts;
  };

  /// The keys that some documents have, in their order, and where each one's values go.
  struct Outline {
    std::string stored;
    /// For each member: the number of its column, or `no_column`.
    std::vector<std::size_t> columns;
  };

  static constexpr std::size_t no_column = SIZE_MAX;

  void flatten(bson::View object);
  void add_outline(bson::View document);
  void outline_member(const bson::Element& member, std::size_t column, bool has_paths);
  bool is_own(const bson::Element& member, std::string_view path) const;
  std::size_t claim(bool is_own, std::string_view path);
  std::string encode(const Values& column, std::string_view types) const;
  std::string encode_outlines() const;

  const Shape& shape_;
  std::vector<std::string> nested_fields_;
  std::vector<Instant> times_;
  std::size_t bytes_ = 0;

  std::deque<Values> columns_;
  /// By a letter for whether it is the layout's own, and the path.
  boost::unordered_flat_map<std::string, std::size_t> column_numbers_;
  std::size_t paths_ = 0;
  std::size_t path_bytes_ = 0;
  /// The members that no path leads to.
  Texts others_;

  std::vector<Outline> outlines_;
  /// By their keys.
  boost::unordered_flat_map<std::string, std::size_t> outline_numbers_;
  std::vector<std::size_t> outline_of_row_;

  // Of the present document: its members at every depth, and their keys as one text.
  std::vector<bson::Element> members_;
  std::string keys_;
  std::string last_keys_;
  /// Of the object that is being outlined.
  std::string path_;
};

}  // namespace riffle::codec
