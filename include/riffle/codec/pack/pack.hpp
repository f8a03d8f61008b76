#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/codec/bson_builder.hpp"
#include "riffle/model/sequence_coding.hpp"

// A pack holds some documents of one node, in order of time, column by column and without loss.
// docs/pack-format.md has its bytes. Whatever reads one throws Damaged unless its checksums hold.
namespace riffle::codec {

/// The name of a member that has something of a path: the kind, a colon, and the path, escaped.
/// MongoDB picks top-level members far more quickly than nested ones.
std::string member_for_path(std::string_view kind, std::string_view path);
/// Nothing if the member is not of that kind.
std::optional<std::string> path_of_member(std::string_view kind, std::string_view name);

/// A pack among the members of a document, which must outlive its use. Only the head must have been
/// fetched.
class Pack {
public:
  static constexpr std::int32_t version = 1;
  static constexpr std::size_t most_rows = 16'384;

  /// The names of its other members begin with this too.
  static constexpr std::string_view head_member = "pack";

  static bool is_member(std::string_view name) {
    return name == head_member || name.starts_with("pack:");
  }

  /// What the head says of a column.
  struct Entry {
    /// Whether its field is the layout's, and no part of the data.
    bool is_own = false;
    std::string_view path;
    /// The BSON types of its values. That of a double stands for a 32-bit integer too.
    std::string_view types;
    std::uint32_t checksum = 0;
  };

  Pack() = default;
  explicit Pack(bson::View stored) { open(stored); }
  /// Turns to another, and keeps its storage.
  void open(bson::View stored);

  /// There is at least one.
  const std::vector<Instant>& times() const { return times_; }
  const std::vector<Entry>& entries() const { return entries_; }
  /// It covers all of the pack.
  std::uint32_t checksum() const { return checksum_; }

  /// The column must have been fetched. It is quickest for entries in their order.
  std::string_view bytes_of(const Entry& entry) const;

  /// Likewise.
  std::string_view outlines() const;

  /// Has MongoDB give of a pack its head and these paths of the data.
  static void project(bson::Builder& projection, std::span<const std::string> paths);

private:
  bson::View stored_;
  std::vector<Instant> times_;
  std::vector<Entry> entries_;
  std::uint32_t checksum_of_outlines_ = 0;
  std::uint32_t checksum_ = 0;
  /// Where the search for the next column begins.
  mutable bson::View::Iterator next_member_{{}};
};

/// The values of one column of a pack, which must outlive their use.
class PackColumn {
public:
  /// Turns to another, and keeps its storage.
  void open(const Pack& pack, const Pack::Entry& entry);

  std::size_t size() const { return size_; }
  bool is_in_every_row() const { return size_ == pack_->times().size(); }
  std::size_t row_of(std::size_t value) const { return is_in_every_row() ? value : rows_[value]; }

  /// Nothing if the row has none.
  std::optional<std::size_t> value_of(std::size_t row) const {
    if (is_in_every_row()) return row;
    const auto found = std::ranges::lower_bound(rows_, static_cast<std::int64_t>(row));
    if (found == rows_.end() || std::cmp_not_equal(*found, row)) return std::nullopt;
    return found - rows_.begin();
  }

  /// Whether every value is a finite number.
  bool is_numeric() const { return are_finite_ && numbers_.size() == size_; }
  /// Leaves out its nulls, if it is then numeric.
  void try_drop_nulls();
  /// Those of its values that are numbers.
  Numbers& numbers() { return numbers_; }

  /// Values as elements without keys, of which those that repeat mostly share one. An object has no
  /// members.
  struct Elements {
    const bson::Element& operator[](std::size_t value) const { return shared[places[value]]; }

    std::vector<bson::Element> shared;
    /// For each value.
    std::vector<std::uint32_t> places;
  };

  /// It can be asked once, and the result is valid until the next `open`.
  const Elements& elements();

  /// How much room its values take as BSON, without their types and keys.
  struct Sizes {
    std::size_t longest = 0;
    std::size_t total = 0;
  };

  /// In place of `elements`: reads what `write` needs.
  Sizes read_values();
  /// Writes a value as BSON has it, and returns its end. An object has no members.
  [[gnu::always_inline]] char* write(std::size_t value, char& type, char* out) const {
    if (!has_only_reals_) return write_any(value, type, out);
    type = BSON_TYPE_DOUBLE;
    std::memcpy(out, &numbers_.nearest[value], sizeof(double));
    return out + sizeof(double);
  }

private:
  char type_of(std::size_t value) const { return types_[types_.size() > 1 ? kinds_[value] : 0]; }
  /// Its place in the sequence of its type.
  std::size_t place_of(std::size_t value) const {
    return types_.size() > 1 ? places_[value] : value;
  }
  char* write_any(std::size_t value, char& type, char* out) const;
  char* write_number(std::size_t place, char& type, char* out) const;

  const Pack* pack_ = nullptr;
  std::string_view types_;
  /// What follows the numbers.
  SequenceReader rest_;
  std::size_t size_ = 0;
  std::vector<std::int64_t> rows_;
  /// For each value, the place of its type in `types_`.
  std::vector<std::int64_t> kinds_;
  Numbers numbers_;
  bool are_finite_ = false;
  bool has_only_reals_ = false;

  // The sequences that follow the numbers.
  std::vector<std::int64_t> integers_;
  std::vector<std::int64_t> id_heads_;
  std::vector<std::int64_t> id_tails_;
  TextDictionary texts_;
  std::vector<std::uint32_t> places_;

  std::string document_;
  Elements elements_;
};

}  // namespace riffle::codec
