#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/cli/import/mapping.hpp"
#include "riffle/cli/import/text_stream.hpp"

namespace riffle::cli {

/// The rows of an import's input, in any format.
class Source {
public:
  virtual ~Source() = default;

  /// Moves to the next row. An Error ends the import.
  virtual bool advance() = 0;
  /// Where the row begins.
  virtual std::size_t line() const = 0;
  /// An Error fails just this row.
  virtual void read(Reading& reading) = 0;

  /// What a file of rejected rows begins with, and this row's text for it.
  virtual std::string heading() const = 0;
  virtual std::string_view text() = 0;

  virtual const Mapping& mapping() const = 0;
  /// What was found out about the input, in words.
  virtual std::string description() const = 0;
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

}  // namespace riffle::cli
