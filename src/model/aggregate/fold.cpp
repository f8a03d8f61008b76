#include "riffle/model/aggregate/fold.hpp"

#include <algorithm>
#include <deque>
#include <optional>

#include "model/aggregate/counter_line.hpp"
#include "model/aggregate/line.hpp"
#include "model/aggregate/pools.hpp"

namespace riffle {
namespace {

constexpr std::size_t most_waiting_nodes = 1'000;
/// Of nodes times fields. The lines of each take up to a kibibyte.
constexpr std::size_t most_waiting_lines = 8'192;

/// A line adds to earlier buckets when later samples come, so it keeps them all open.
TimeOrder order_of_buckets(const Aggregate& aggregate, TimeOrder of_rows) {
  return aggregate.needs_line() ? TimeOrder::any : of_rows;
}

}  // namespace

/// One node's lines, and the buckets that they add to. Combined nodes have lines of their own too.
class Fold::Node final : public NeighbourSink {
public:
  explicit Node(const Fold& fold) : fold_(fold) {
    const auto& aggregate = fold.aggregate_;
    if (!aggregate.combine) {
      const auto emit = [this](const Group& group) {
        fold_.calls_.visit(name_.empty() ? std::nullopt : std::optional{node()}, group);
      };
      own_.emplace(aggregate, order_of_buckets(aggregate, TimeOrder::ascending), fold.memory_, emit,
                   fold.calls_.checkpoint);
    }
    for (std::size_t field = 0; field < aggregate.fields.size(); ++field) {
      if (Line::is_needed_by(aggregate))
        lines_.emplace_back(aggregate, field, cells_, fold.memory_);
      if (aggregate.needs(Input::rise))
        counters_.emplace_back(aggregate, field, cells_, fold.memory_);
    }
  }

  Cells& cells() { return cells_; }

  /// These times count, and follow those that were added before.
  void add_times(Window times, const LabelValues& values) {
    cells_.add(times, own_ ? *own_ : fold_.pools_->of(values));
  }

  void begin(std::string_view name) {
    name_ = name;
    side_ = Side::after;
    cells_.clear();
  }

  /// From here on it takes what lies before the range.
  void turn_back() {
    for (auto& counter : counters_) counter.end_after();
    side_ = Side::before;
    is_past_limit_ = false;
  }

  void finish() {
    is_past_limit_ = false;
    for_each_line([](auto& line, std::size_t /*field*/) { line.finish(); });
    // A listed node has its groups even without a row, but one that only a prefix selects has not.
    if (own_ && !(fold_.aggregate_.selection.prefix && own_->empty())) own_->finish();
  }

  std::string_view node() const override { return name_; }

  bool wants(Instant time) const override {
    const auto wants_more = [&](const auto& line) { return line.wants(side_, time); };
    return (!is_past_limit_ && std::ranges::any_of(lines_, wants_more)) ||
           std::ranges::any_of(counters_, wants_more);
  }

  void reach_limit() override {
    is_past_limit_ = true;
    for (auto& counter : counters_) counter.reach_limit(side_);
  }

  void add(const Block& block) override {
    for_each_line([&](auto& line, std::size_t field) { add_to(line, block.columns[field]); });
  }

  void add(const Rollup& rollup) override {
    for_each_line([&](auto& line, std::size_t field) {
      if (const auto* stats = rollup.fields[field]) add_to(line, *stats);
    });
  }

  void end_part() override {
    if (side_ == Side::before)
      for_each_line([](auto& line, std::size_t /*field*/) { line.end_part_before(); });
  }

private:
  void for_each_line(const auto& visit) {
    for (std::size_t field = 0; field < lines_.size() && !is_past_limit_; ++field)
      visit(lines_[field], field);
    for (std::size_t field = 0; auto& counter : counters_) visit(counter, field++);
  }

  void add_to(auto& line, const auto& values) const {
    if (side_ == Side::before) {
      line.add_before(values);
    } else {
      line.add(values);
    }
  }

  const Fold& fold_;
  std::string name_;
  /// The range itself is read as the start of what lies after it.
  Side side_ = Side::after;
  bool is_past_limit_ = false;
  std::optional<Grouper> own_;
  Cells cells_;
  // One of each for each field, if a figure needs it.
  std::vector<Line> lines_;
  std::deque<CounterLine> counters_;
};

Fold::Fold(const Aggregate& aggregate, TimeOrder order, MemoryAccount& memory, const Calls& calls)
    : aggregate_(aggregate), memory_(memory), calls_(calls) {
  if (aggregate.combine)
    pools_ = std::make_unique<Pools>(aggregate, order_of_buckets(aggregate, order), memory, calls);
}

Fold::~Fold() = default;

std::size_t Fold::most_nodes_together(const Aggregate& aggregate) {
  const auto lines = aggregate.needs_neighbours() ? aggregate.fields.size() : 0;
  return std::min(most_waiting_lines / (lines + 1) + 1, most_waiting_nodes);
}

Fold::Node& Fold::next_node() {
  if (waiting_ == 0) bytes_before_waiting_ = memory_.bytes();
  if (waiting_ == nodes_.size()) nodes_.push_back(std::make_unique<Node>(*this));
  return present();
}

void Fold::begin_node(std::string_view name) {
  auto& node = next_node();
  node.begin(name);
  if (!aggregate_.goes_by_labels()) {
    node.add_times({}, {});
    return;
  }
  for (const auto& [times, values] : partition_.parts_of(name, aggregate_.times_given()))
    node.add_times(times, values);
}

void Fold::begin_pool(const LabelValues& values) {
  auto& node = next_node();
  node.begin(unnamed_node);
  node.add_times({}, values);
}

void Fold::start_fill_from(const FillStart& start) {
  present().cells().series_at(start.times().from)->start_fill_from(start);
}

/// Counts the rows of each cell, and has `add` take each field's values there.
void Fold::add_by_cells(const Block& block, const auto& add) {
  auto& cells = present().cells();
  const std::span times{block.times};
  const std::span columns{block.columns};
  for (std::size_t row = 0, rows = 0; row < times.size(); row += rows) {
    const auto [cell, bucket] = cells.cell_at(times[row]);
    rows = index_of_end(times, row, cell.to, rows) - row;
    if (bucket != nullptr) bucket->rows += rows;
    for (std::size_t field = 0; field < columns.size(); ++field) {
      add(columns[field], field, Cut{row, row + rows, cell.to},
          bucket == nullptr ? nullptr : &bucket->partials[field]);
    }
  }
}

void Fold::add(const Block& block) {
  const auto has_sample_in_each_row = [&block](const Column& column) {
    return column.times.size() == block.times.size() && column.ignored.empty();
  };
  if (!counts_values_ && std::ranges::all_of(block.columns, has_sample_in_each_row)) {
    add_by_cells(block,
                 [](const Column& column, std::size_t /*field*/, const Cut& cut, Partial* partial) {
                   if (partial != nullptr)
                     partial->add(column.samples().part(cut.first_row, cut.end_row));
                 });
  } else {
    progress_.assign(block.columns.size(), {});
    add_by_cells(block,
                 [this](const Column& column, std::size_t field, const Cut& cut, Partial* partial) {
                   add_part(column, progress_[field], cut.end, partial);
                 });
  }
  if (needs_line_) present().add(block);
}

/// Goes on to a time. The partial is null if the values before that do not count.
void Fold::add_part(const Column& column, Progress& progress, Instant end, Partial* partial) const {
  const Progress to{
      index_of_end(column.times, progress.samples, end),
      index_of_end(column.ignored, progress.ignored, end),
      index_of_end(column.texts, progress.texts, end, 0, &Text::time),
      index_of_end(column.occurrences, progress.occurrences, end, 0, &Occurrence::time)};
  const auto from = std::exchange(progress, to);
  if (partial == nullptr) return;
  if (to.samples > from.samples) partial->add(column.samples().part(from.samples, to.samples));
  partial->ignore(to.ignored - from.ignored);
  if (to.texts > from.texts)
    partial->add_texts(column.texts[from.texts], column.texts[to.texts - 1], memory_);
  for (auto i = from.occurrences; counts_values_ && i < to.occurrences; ++i)
    partial->state<ValueCounts>().add(column.occurrences[i].value, 1);
}

void Fold::add(const Rollup& rollup) {
  if (auto* bucket = present().cells().cell_at(rollup.time).bucket) {
    bucket->rows += rollup.rows;
    for (std::size_t field = 0; field < rollup.fields.size(); ++field) {
      const auto* stats = rollup.fields[field];
      if (stats == nullptr) continue;
      auto& partial = bucket->partials[field];
      partial.add(*stats);
      if (const auto& texts = stats->texts()) partial.add_texts(texts->first, texts->last, memory_);
    }
  }
  if (needs_line_) present().add(rollup);
}

void Fold::end_node() {
  if (!needs_line_) {
    present().finish();
  } else if (++waiting_ == most_nodes_together(aggregate_) ||
             memory_.bytes() > bytes_before_waiting_ + calls_.most_waiting_bytes) {
    finish_waiting();
  }
}

void Fold::merge(const Fold& later) {
  finish_waiting();
  if (pools_) pools_->merge(*later.pools_);
}

void Fold::finish() {
  finish_waiting();
  if (pools_) pools_->finish();
}

void Fold::finish_waiting() {
  if (waiting_ == 0) return;
  const auto nodes = std::span{nodes_}.first(std::exchange(waiting_, 0));
  std::vector<NeighbourSink*> sinks;
  for (const auto& node : nodes) sinks.push_back(node.get());
  calls_.find_neighbours(Side::after, sinks);
  for (const auto& node : nodes) node->turn_back();
  calls_.find_neighbours(Side::before, sinks);
  for (const auto& node : nodes) node->finish();
}

}  // namespace riffle
