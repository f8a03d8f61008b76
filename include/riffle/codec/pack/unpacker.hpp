#pragma once

#include <functional>
#include <string>
#include <vector>

#include "riffle/codec/pack/pack.hpp"

namespace riffle::codec {

/// Gives the documents of a pack back, byte for byte and in any order. All of the pack must have
/// been fetched, and must outlive it.
class Unpacker {
public:
  explicit Unpacker(const Pack& pack);

  /// It is valid until the next call.
  bson::View document_of(std::size_t row);

private:
  /// A key of up to this size is copied whole with its padding, which takes no call.
  static constexpr std::size_t key_step = 16;

  struct Member {
    /// It is padded with NULs to a multiple of `key_step`.
    std::string key;
    /// With its own NUL. It is 0 at the end of an object.
    std::size_t key_bytes = 0;
    /// Null if its value is the next of the others.
    const PackColumn* column = nullptr;
  };

  struct Outline {
    std::vector<Member> members;
    std::size_t others = 0;
    /// No document of it takes more, apart from the values of its others.
    std::size_t most_bytes = 0;
  };

  Outline read_outline(SequenceReader stored) const;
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
