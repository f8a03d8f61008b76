#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cli/import/settings.hpp"
#include "cli/import/text_stream.hpp"
#include "riffle/client/label.hpp"

namespace riffle::cli {

/// A table with a column for the node, perhaps `from` and `to`, and one for each label.
struct LabelRows {
  struct Row {
    std::size_t line = 0;
    client::LabelChange change;
  };

  struct Fault {
    std::size_t line = 0;
    std::string cause;
  };

  /// Those that have any label, in the order of the file.
  std::vector<Row> rows;
  std::vector<Fault> faults;
  /// Where the parts of a change come from, and each choice that was a judgement.
  std::vector<std::string> notes;
};

/// Throws if the table as a whole cannot be read, or can be read in two ways.
LabelRows read_label_rows(TextStream& text, const ReadSettings& settings);

}  // namespace riffle::cli
