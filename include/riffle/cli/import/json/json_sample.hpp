#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "riffle/cli/import/json/json_reader.hpp"
#include "riffle/cli/import/roles.hpp"
#include "riffle/client/json.hpp"

namespace riffle::cli {

struct JsonRow {
  std::size_t line = 0;
  std::string text;
};

/// The first rows of JSON input, and what they show.
class JsonSample {
public:
  /// Past the first object it takes only what has arrived, so that a live stream is not held up.
  JsonSample(JsonReader& reader, const TextStream& text, const ReadSettings& settings);

  /// The rows' members, and the paths that the settings name. Throws if no row is an object.
  const std::vector<Column>& columns() const;
  /// The paths of the scalars inside those.
  const std::vector<Column>& nested() const { return nested_.all; }

  bool is_export() const { return 2 * exported_ > objects_; }

  /// If the rows hold an array of objects that have times: how to make those the rows.
  std::optional<std::string> rows_advice() const;

  std::deque<JsonRow> rows;

private:
  struct Columns {
    void add(const std::string& name, client::Json value);

    std::vector<Column> all;
    std::map<std::string, std::size_t> places;
  };

  void study(std::string_view text, const ReadSettings& settings);
  void study_within(const std::string& path, client::Json value, std::size_t depth);
  void expect(const std::string& name);

  Columns columns_;
  Columns nested_;
  std::optional<std::string> array_path_;
  std::size_t objects_ = 0;
  std::size_t exported_ = 0;
};

}  // namespace riffle::cli
