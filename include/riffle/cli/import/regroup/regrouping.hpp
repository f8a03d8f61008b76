#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "riffle/cli/import/regroup/row_sorter.hpp"
#include "riffle/cli/import/source.hpp"

namespace riffle::cli {

/// A source in which some rows mean something only together with others, wherever those are. It
/// holds such rows back until the input has ended, and passes all others straight on.
class Regrouping : public Source {
public:
  explicit Regrouping(std::unique_ptr<Source> inner) : inner_(std::move(inner)) {}

  bool advance() final;
  std::size_t line() const final { return row_.line; }
  void read(Reading& reading) final;
  std::string_view text() final { return is_inner_at_end_ ? row_.text : inner_->text(); }
  const Findings& findings() const final { return inner_->findings(); }

private:
  /// The key of the group that a row is to wait for, if any. An Error fails the row.
  virtual std::optional<std::string> group_of(const Reading& reading) = 0;

  /// Turns a group, which is in the order of the input, into the rows to give out.
  virtual void settle(std::vector<HeldRow>& group) const = 0;

  /// Reads the inner source's row, and returns whether it was held back.
  bool holds_back_row();

  std::unique_ptr<Source> inner_;
  bool is_inner_at_end_ = false;
  RowSorter sorter_;
  /// The last is next.
  std::vector<HeldRow> settled_;
  HeldRow row_;
};

/// Where the clocks go back, the order of a node's rows tells which of two equal times is which.
std::unique_ptr<Source> settling_repeated_hours(std::unique_ptr<Source> source);

/// Makes one row of a long table's readings of one node and time.
std::unique_ptr<Source> joining_readings(std::unique_ptr<Source> source);

}  // namespace riffle::cli
