#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/model/aggregate/inputs.hpp"

// The bytes of a partial figure. They are the same on every machine, and read back exactly.
namespace riffle {

class ArchiveWriter {
public:
  void operator()(const auto&... values) { (write(values), ...); }

  const std::string& bytes() const { return bytes_; }

private:
  void write(bool truth);
  void write(std::uint64_t integer);
  void write(WideInteger integer);
  void write(long double real);
  void write(Duration duration);
  void write(Number number);
  void write(const std::optional<Sample>& sample);
  void write(std::string_view text);

  std::string bytes_;
};

/// Throws `internal` if the bytes end too soon.
class ArchiveReader {
public:
  explicit ArchiveReader(std::string_view bytes) : bytes_(bytes) {}

  void operator()(auto&... values) { (read(values), ...); }

  bool at_end() const { return bytes_.empty(); }

private:
  void read(bool& truth);
  void read(std::uint64_t& integer);
  void read(WideInteger& integer);
  void read(long double& real);
  void read(Duration& duration);
  void read(Number& number);
  void read(std::optional<Sample>& sample);
  /// The text is a view of the bytes.
  void read(std::string_view& text);

  std::string_view take(std::size_t size);
  std::uint64_t take_word();

  std::string_view bytes_;
};

}  // namespace riffle
