#pragma once

#include <optional>
#include <string>

#include "riffle/base/zone.hpp"
#include "riffle/cli/display/output.hpp"
#include "riffle/cli/display/table.hpp"
#include "riffle/cli/options.hpp"

namespace riffle::cli {

void declare_json(Options& options, bool& json);

/// A command's results: a table on a terminal, and otherwise JSON Lines as the server wrote them.
class Listing {
public:
  /// A table's times are shown in `zone`, or without one in UTC.
  Listing(bool json, std::optional<Zone> zone);

  /// A report, or an entry of `nodes`.
  void add_row(client::Json row);
  /// A group of `agg`.
  void add_group(client::Json group);
  /// Prints what was added since the last time.
  void print();

  bool is_table() const { return is_table_; }

private:
  void begin_row(client::Json entry);
  void add_fields(const std::string& prefix, client::Json object);
  void add_figure(const std::string& name, client::Json figure);
  std::string time_text(client::Json time) const;

  Output output_;
  bool is_table_;
  std::optional<Zone> zone_;
  Table table_;
};

}  // namespace riffle::cli
