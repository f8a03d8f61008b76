#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/import/settings.hpp"
#include "cli/import/text_stream.hpp"
#include "cli/import/time_parser.hpp"
#include "riffle/model/key.hpp"

namespace riffle::cli {

/// One row, as the report that it stands for.
struct ParsedRow {
  std::string node;
  ParsedTime time;
  std::optional<Instant> received;
  /// A JSON object.
  std::string data;
  /// In a row of a long table, the name of its one field.
  std::string name;
  /// If it has no time of its own, or is an export of such a report.
  std::optional<ArrivalId> arrival_id;
};

/// What a collection has to be to hold the rows, where they show that the default won't do.
struct ShapeHint {
  std::optional<std::string> layout;
  std::optional<std::string> precision;
};

/// What was found out about an input before its rows were read.
struct Findings {
  /// Where the node and the time come from, and how the input is laid out.
  std::string description;
  /// Each choice that was a judgement, with the option that makes it otherwise.
  std::vector<std::string> notes;
  /// The fields that the header names, if there is one.
  std::vector<std::string> fields;
  ShapeHint hint;
  Zone zone;
  /// What a file of rejected rows begins with.
  std::string heading;
  /// Its rows come through a pipe that may never end, so none can wait for those after it.
  bool is_live = false;
};

/// The rows of an import's input, in any format.
class Source {
public:
  virtual ~Source() = default;

  /// Moves to the next row. An Error ends the import.
  virtual bool advance() = 0;
  /// Where the row begins.
  virtual std::size_t line() const = 0;
  /// For each row once. An Error fails just this row.
  virtual void read(ParsedRow& parsed) = 0;
  /// The row's text for a file of rejected rows.
  virtual std::string_view text() = 0;

  virtual const Findings& findings() const = 0;
};

/// Told the count of rows so far, while a table is read for the first time.
using SurveyObserver = std::function<void(std::size_t rows)>;

/// Tells the format from the text. Null if that is blank.
std::unique_ptr<Source> open_source(TextStream& text, const ReadSettings& settings,
                                    const SurveyObserver& observer = {});

std::unique_ptr<Source> open_json(TextStream& text, const ReadSettings& settings);
std::unique_ptr<Source> open_table(TextStream& text, const ReadSettings& settings,
                                   const SurveyObserver& observer);

/// What to tell the user if `text` is not UTF-8 text.
std::optional<std::string> encoding_fault(std::string_view text);

/// Why the row that `source` is at has failed: for its encoding, if that is at fault.
std::string cause_of_failure(Source& source, const std::exception& error);

}  // namespace riffle::cli
