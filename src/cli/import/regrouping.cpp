#include "cli/import/regrouping.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "cli/import/row_sorter.hpp"

namespace riffle::cli {
namespace {

/// A source in which some rows mean something only together with others, wherever those are. It
/// holds such rows back until the input has ended, and passes all others straight on.
class Regrouping : public Source {
public:
  explicit Regrouping(std::unique_ptr<Source> inner) : inner_(std::move(inner)) {}

  bool advance() final;
  std::size_t line() const final { return row_.line; }
  void read(ParsedRow& parsed) final;
  std::string_view text() final { return is_inner_at_end_ ? row_.text : inner_->text(); }
  const Findings& findings() const final { return inner_->findings(); }

private:
  /// The key of the group that a row is to wait for, if any. An Error fails the row.
  virtual std::optional<std::string> group_of(const ParsedRow& parsed) = 0;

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

bool Regrouping::advance() {
  while (!is_inner_at_end_ && inner_->advance()) {
    if (!holds_back_row()) return true;
  }
  is_inner_at_end_ = true;
  if (settled_.empty()) {
    settled_ = sorter_.take_group();
    if (settled_.empty()) return false;
    settle(settled_);
    std::ranges::reverse(settled_);
  }
  row_ = std::move(settled_.back());
  settled_.pop_back();
  return true;
}

bool Regrouping::holds_back_row() {
  row_.line = inner_->line();
  row_.failure.reset();
  std::optional<std::string> key;
  try {
    inner_->read(row_.parsed);
    key = group_of(row_.parsed);
  } catch (const AmbiguousTime& error) {
    throw input_error(row_.line, error.what());
  } catch (const Error& error) {
    row_.failure = error;
  }
  if (!key) return false;
  row_.text = inner_->text();
  sorter_.add(*key, row_);
  return true;
}

void Regrouping::read(ParsedRow& parsed) {
  if (row_.failure) throw Error{*row_.failure};
  std::swap(parsed, row_.parsed);
}

using Times = std::vector<Instant>;

/// For each of some times, oldest first: whether it is from after the clocks went back.
using Passes = std::vector<bool>;

/// As a logger writes them: 02:00, 02:30, 02:00, 02:30.
std::optional<Passes> by_one_step_back(const Times& times) {
  const auto step = std::ranges::adjacent_find(times, std::greater_equal{});
  if (step == times.end() ||
      std::adjacent_find(step + 1, times.end(), std::greater_equal{}) != times.end()) {
    return std::nullopt;
  }
  Passes passes(step + 1 - times.begin(), false);
  passes.resize(times.size(), true);
  return passes;
}

/// As a sort by local time leaves them: 02:00, 02:00, 02:30, 02:30.
std::optional<Passes> by_pairs(const Times& times) {
  Passes passes;
  for (std::size_t i = 0; i < times.size(); i += 2) {
    const bool is_pair = i + 1 < times.size() && times[i] == times[i + 1];
    if (!is_pair || (i > 0 && times[i] <= times[i - 1])) return std::nullopt;
    passes.insert(passes.end(), {false, true});
  }
  return passes;
}

class RepeatedHours final : public Regrouping {
public:
  using Regrouping::Regrouping;

private:
  std::optional<std::string> group_of(const ParsedRow& parsed) override {
    const auto time = parsed.time.instant;
    if (parsed.time.repeats_after == Duration{0}) {
      if (last_time_ && time != *last_time_) rises_ += time > *last_time_ ? 1 : -1;
      last_time_ = time;
      return std::nullopt;
    }
    if (findings().is_live) throw unsettled(time, "rows from a pipe cannot wait for the rest");
    // By the local day, since the hour may lie on two days of UTC.
    const std::chrono::year_month_day date{
        std::chrono::floor<std::chrono::days>(findings().zone.to_local(time))};
    return node_and_time_key(parsed.node, std::chrono::sys_days{date}) + parsed.name;
  }

  void settle(std::vector<HeldRow>& group) const override {
    const bool is_newest_first = rises_ < 0;
    if (is_newest_first) std::ranges::reverse(group);
    Times times;
    for (const auto& row : group) times.push_back(row.parsed.time.instant);
    auto passes = by_one_step_back(times);
    if (!passes) passes = by_pairs(times);
    for (std::size_t i = 0; i < group.size(); ++i) {
      auto& time = group[i].parsed.time;
      if (!passes) {
        group[i].failure =
            unsettled(time.instant, "the order of its node's rows does not show which is meant");
      } else if ((*passes)[i]) {
        time.instant += time.repeats_after;
      }
    }
  }

  Error unsettled(Instant time, std::string_view reason) const {
    const auto& zone = findings().zone;
    return bad_field("time", fmt::format("{} occurs twice in {}, and {}; add its UTC offset",
                                         zone.format("%F %T", time), zone.name(), reason));
  }

  std::optional<Instant> last_time_;
  /// How much more often the input's times rise than fall.
  std::ptrdiff_t rises_ = 0;
};

void join_reading(HeldRow& report, const HeldRow& row) {
  if (!report.text.ends_with('\n') && !report.text.ends_with('\r')) report.text += '\n';
  report.text += row.text;
  report.parsed.time.was_finer |= row.parsed.time.was_finer;
  auto& data = report.parsed.data;
  if (data == "{}") {
    data = row.parsed.data;
  } else if (row.parsed.data != "{}") {
    data.back() = ',';
    data.append(row.parsed.data, 1);
  }
}

class LongTable final : public Regrouping {
public:
  using Regrouping::Regrouping;

private:
  std::optional<std::string> group_of(const ParsedRow& parsed) override {
    return node_and_time_key(parsed.node, parsed.time.instant);
  }

  // A second value of one name goes in a second report, to be kept or refused as the layout has it.
  void settle(std::vector<HeldRow>& group) const override {
    std::vector<HeldRow> reports;
    std::map<std::string_view, std::set<std::string_view>> values_by_name;
    for (const auto& row : group) {
      auto& values = values_by_name[row.parsed.name];
      const bool has_value = row.parsed.data != "{}";
      if (has_value && !values.insert(row.parsed.data).second) continue;
      const auto place = has_value ? values.size() - 1 : 0;
      if (place == reports.size()) {
        reports.push_back(row);
      } else {
        join_reading(reports[place], row);
      }
    }
    group = std::move(reports);
  }
};

}  // namespace

std::unique_ptr<Source> settling_repeated_hours(std::unique_ptr<Source> source) {
  return std::make_unique<RepeatedHours>(std::move(source));
}

std::unique_ptr<Source> joining_readings(std::unique_ptr<Source> source) {
  return std::make_unique<LongTable>(std::move(source));
}

}  // namespace riffle::cli
