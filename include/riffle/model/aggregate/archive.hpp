#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/model/aggregate/inputs.hpp"

// The bytes of stored figures, as docs/stored-format.md describes them. They are the same on every
// machine. Times are counted from an origin, so that they are short.
namespace riffle {

/// Appends to a string.
class ArchiveWriter {
public:
  ArchiveWriter(std::string& bytes, Instant origin) : bytes_(bytes), origin_(origin) {}

  void operator()(const auto&... values) { (write(values), ...); }

private:
  void write(bool truth);
  void write(std::uint64_t integer);
  void write(WideInteger integer);
  void write(long double real);
  void write(Duration duration);
  void write(const Sample& sample);
  /// It must be present.
  void write(const std::optional<Sample>& sample) { write(sample.value()); }

  void put_varint(UnsignedWideInteger integer);
  void put_word(std::uint64_t word);

  std::string& bytes_;
  Instant origin_;
};

/// Throws `internal` if the bytes end too soon.
class ArchiveReader {
public:
  ArchiveReader(std::string_view bytes, Instant origin) : bytes_(bytes), origin_(origin) {}

  void operator()(auto&... values) { (read(values), ...); }

  bool at_end() const { return bytes_.empty(); }

private:
  void read(bool& truth);
  void read(std::uint64_t& integer);
  void read(WideInteger& integer);
  void read(long double& real);
  void read(Duration& duration);
  void read(Sample& sample);
  void read(std::optional<Sample>& sample) { read(sample.emplace()); }

  const unsigned char* take(std::size_t size);
  template <class Unsigned>
  Unsigned take_varint();
  std::uint64_t take_word();

  std::string_view bytes_;
  Instant origin_;
};

}  // namespace riffle
