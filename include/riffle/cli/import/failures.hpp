#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/cli/file.hpp"
#include "riffle/cli/import/input/transcoder.hpp"

namespace riffle::cli {

/// Tells of the rows that failed, and keeps them in the input's own format and encoding, so that
/// the same options import them again.
class Failures {
public:
  Failures(const std::optional<std::string>& rejects_path,
           const std::optional<std::string>& encoding, std::string heading);

  void add(std::size_t line, std::string_view cause, std::string_view text);

  bool keeps_text() const { return rejects_.has_value(); }

private:
  void keep(std::string_view text);

  std::optional<File> rejects_;
  std::optional<Transcoder> encoder_;
  std::string heading_;
  std::size_t count_ = 0;
};

}  // namespace riffle::cli
