#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>
#include <zlib.h>

#include "cli/import/source.hpp"

namespace riffle::cli {

using Lines = std::vector<std::string>;

inline File file_holding(std::string_view bytes) {
  auto file = File::temporary();
  file.write(bytes);
  file.seek(0);
  return file;
}

/// With the least memory that zlib can do with.
inline std::string gzipped(std::string text) {
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, 16 + 9, 1, Z_DEFAULT_STRATEGY);
  std::string zipped(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(zipped.data());
  stream.avail_out = zipped.size();
  const bool is_whole = deflate(&stream, Z_FINISH) == Z_STREAM_END;
  zipped.resize(stream.total_out);
  deflateEnd(&stream);
  if (!is_whole) throw std::runtime_error{"zlib failed"};
  return zipped;
}

/// Each row as `node time data`, or as its line and why it fails.
inline Lines read_rows(std::string_view bytes, const ReadSettings& settings = {},
                       const std::optional<std::string>& encoding = {}) {
  TextStream text{file_holding(bytes), encoding};
  const auto source = open_source(text, settings);
  Lines rows;
  for (ParsedRow parsed; source && source->advance();) {
    try {
      source->read(parsed);
      rows.push_back(
          fmt::format("{} {} {}", parsed.node, to_text(parsed.time.instant), parsed.data));
    } catch (const Error& error) {
      rows.push_back(fmt::format("line {}: {}", source->line(), error.what()));
    }
  }
  return rows;
}

/// The notes on an input's judgements, a line each.
inline std::string notes_on(std::string_view bytes, const ReadSettings& settings = {}) {
  TextStream text{file_holding(bytes), {}};
  const auto source = open_source(text, settings);
  std::string notes;
  for (const auto& note : source->findings().notes) notes += note + '\n';
  return notes;
}

/// The time of each row, or why it fails.
inline Lines read_times(std::string_view bytes, ReadSettings settings = {}) {
  settings.node = "a";
  auto rows = read_rows(bytes, settings);
  for (auto& row : rows) {
    if (row.starts_with("a ")) row = row.substr(2, row.find(".000Z") - 2);
  }
  return rows;
}

}  // namespace riffle::cli
