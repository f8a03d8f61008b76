#pragma once

#include <functional>
#include <string>
#include <vector>

#include "riffle/codec/pack/pack.hpp"

namespace riffle::codec {

/// Text that is copied for each of many rows. A short one is copied with its padding, which takes
/// no call.
class PaddedText {
public:
  static constexpr std::size_t usual_room = 32;

  PaddedText() = default;
  explicit PaddedText(std::string_view text) : size_(text.size()), padded_(text) {
    padded_.resize(std::max(size_, usual_room));
  }

  std::string_view view() const { return {padded_.data(), size_}; }
  /// What a copy may overwrite.
  std::size_t room() const { return padded_.size(); }

  /// Returns the end of the text.
  [[gnu::always_inline]] char* copy_to(char* out) const {
    if (size_ > usual_room) return std::ranges::copy(padded_, out).out;
    std::memcpy(out, padded_.data(), usual_room);
    return out + size_;
  }

private:
  std::size_t size_ = 0;
  std::string padded_;
};

/// Gives the documents of a pack back, byte for byte and in any order. All of the pack must have
/// been fetched, and must outlive it.
class Unpacker {
public:
  struct Member {
    /// With its NUL. It is empty at the end of an object.
    PaddedText key;
    /// Null if its value is the next of the others.
    const PackColumn* column = nullptr;
    bool is_own = false;
    /// No value of its column takes more.
    std::size_t most_bytes = 0;
  };

  struct Outline {
    std::vector<Member> members;
    std::size_t others = 0;
    /// No document of it takes more, apart from the values of its others.
    std::size_t most_bytes = 0;
  };

  explicit Unpacker(const Pack& pack);

  /// It is valid until the next call.
  bson::View document_of(std::size_t row);

  const std::vector<Outline>& outlines() const { return outlines_; }
  std::size_t outline_of(std::size_t row) const { return outline_of_row_[row]; }

private:
  Outline read_outline(const Pack& pack, SequenceReader stored) const;
  char* write_other(std::size_t number, char& type, char* out) const;

  std::vector<PackColumn> columns_;
  /// Of each column's values.
  std::vector<std::size_t> longest_;
  std::vector<Outline> outlines_;
  std::vector<std::int64_t> outline_of_row_;
  TextDictionary others_;
  /// For each row. It is empty if there are no others.
  std::vector<std::size_t> first_other_;

  std::string document_;
  /// The starts of the objects that are being written.
  std::vector<char*> open_;
};

/// Visits each document of a pack in turn.
void unpack(const Pack& pack, const std::function<void(bson::View, Instant)>& visit);

}  // namespace riffle::codec
