#include "store/aggregate/neighbours.hpp"

#include <algorithm>
#include <utility>

#include "riffle/store/read/search.hpp"

namespace riffle::store {
namespace {

/// Each stretch that is searched by plan is about so many times as long as the one before it.
constexpr int stretch_growth = 8;

Window times_beside(const Aggregate& aggregate, bool is_before) {
  const auto selected = aggregate.selection.window();
  const auto gap = aggregate.line.max_gap;
  if (selected.empty()) return Window::none();
  return is_before ? Window{selected.from - gap, selected.from}.within({})
                   : Window{selected.to, selected.to + gap}.within({});
}

/// A value that holds does so whatever comes after the end.
bool needs_sample(const Aggregate& aggregate, bool is_before) {
  const bool slopes = aggregate.line.between == Between::linear;
  return aggregate.needs(Input::rise) || (aggregate.needs(Input::segment) && (slopes || is_before));
}

class NeighbourSearch final : private SampleSink {
public:
  NeighbourSearch(SourceContext& context, std::span<const NodeWindow> nodes, Side side,
                  MemoryAccount& memory)
      : context_(context),
        nodes_(nodes),
        is_before_(side == Side::before),
        result_{fields_, {}, MemoryCharge{memory}} {}

  /// Rows are searched wherever the summaries cannot say where the reports are.
  Neighbours run() && {
    if ((!wants_sample_ && !wants_occurrence_) || times_.empty() || fields_ == 0)
      return std::move(result_);
    result_.found.resize(nodes_.size() * fields_);
    if (!context_.slots) {
      search_rows({});
    } else if (context_.slots->trust.is_current()) {
      search_by_plan({});
    } else {
      search_rows({.from = context_.collection.policy().expiry.expired_before});
      search_by_plan(context_.slots->final_times);
    }
    return std::move(result_);
  }

private:
  /// Reads each node's rows among these times, from the nearest on, until it has all that it needs.
  void search_rows(Window among) {
    const auto wanted = (wants_sample_ ? fields_ : 0) + (wants_occurrence_ ? fields_ : 0);
    std::vector<std::size_t> missing(nodes_.size(), wanted);
    std::vector<NodeWindow> searches;
    for (const auto& range : nodes_) searches.push_back({range.node, times_.within(among)});

    const auto& shape = context_.collection.layout->shape();
    codec::BsonPathMatcher paths{context_.aggregate.fields};
    const auto look_at = [&](std::size_t node, const Row& row) {
      ++context_.coverage.rows_read;
      for (const auto& match : codec::Data{row.document, shape}.match(paths)) {
        auto& found = result_.found[node * fields_ + match.path];
        if (const auto number = match.member.finite_number();
            number && wants_sample_ && !found.sample) {
          found.sample = {*number, row.location.time};
          --missing[node];
        }
        if (!wants_occurrence_ || found.occurrence) continue;
        if (auto value = plain_value_in(match.member)) {
          result_.charge.add(text_bytes_of(*value));
          found.occurrence = {std::move(*value), row.location.time};
          --missing[node];
        }
      }
      return missing[node] > 0;
    };
    search(context_.link, context_.collection, searches, is_before_ ? Order::desc : Order::asc,
           look_at);
  }

  /// Looks for nearer samples among these times, in ever longer stretches of whole days.
  void search_by_plan(Window among) {
    if (!wants_sample_) return;
    // Every slot can give these figures. Misfits and warnings beside the selection do not count.
    const Aggregate ends{.fields = context_.aggregate.fields,
                         .functions = {*find_function("first"), *find_function("last")}};
    SourceContext beside{context_.link, context_.collection, ends, context_.slots};
    PlanReader reader{beside};

    // The far end is moved out to a whole day, so that it cuts no final slot. The line ignores a
    // sample that lies beyond `max_gap`.
    auto rest = is_before_ ? Window{start_of_day(times_.from), times_.to}
                           : Window{times_.from, start_of_day(times_.to) + day_length};
    rest = rest.within(among);
    for (auto reach = Duration{0}; !rest.empty(); reach = reach * stretch_growth + day_length) {
      const auto cut = is_before_ ? start_of_day(rest.to - Duration{1}) - reach
                                  : start_of_day(rest.from) + day_length + reach;
      search_stretch(reader, rest.within(is_before_ ? Window{.from = cut} : Window{.to = cut}));
      rest = rest.within(is_before_ ? Window{.to = cut} : Window{.from = cut});
    }
    context_.coverage.rows_read += beside.coverage.rows_read;
  }

  /// Only the nodes for which a sample in these times could be the nearest are read.
  void search_stretch(PlanReader& reader, Window times) {
    const auto could_gain = [&](const Neighbour& known) {
      return is_nearer(is_before_ ? times.to - Duration{1} : times.from, known);
    };
    std::vector<NodeWindow> ranges;
    std::vector<std::size_t> numbers;
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      if (std::ranges::none_of(result_.of(node), could_gain)) continue;
      ranges.push_back({nodes_[node].node, times});
      numbers.push_back(node);
    }
    reader.read(
        std::move(ranges), *this, [&](std::size_t range) { node_ = numbers[range]; },
        [](std::size_t /*range*/) {});
  }

  void add(const Block& block) override {
    for (std::size_t field = 0; field < fields_; ++field) {
      const auto& [values, times, ignored, occurrences] = block.columns[field];
      if (!times.empty())
        offer(field, {values.front(), times.front()}, {values.back(), times.back()});
    }
  }

  void add(const Rollup& rollup) override {
    for (std::size_t field = 0; field < fields_; ++field) {
      const auto* stats = rollup.fields[field];
      if (stats != nullptr && stats->count() > 0) offer(field, stats->first(), stats->last());
    }
  }

  /// Keeps the nearer end of some samples of `node_`, if it is the nearest so far. Those of one
  /// instant must be offered in page order.
  void offer(std::size_t field, const Sample& first, const Sample& last) {
    auto& known = result_.found[node_ * fields_ + field];
    if (const auto& sample = is_before_ ? last : first; is_nearer(sample.time, known))
      known.sample = sample;
  }

  bool is_nearer(Instant time, const Neighbour& known) const {
    return !known.sample || (is_before_ ? time >= known.sample->time : time < known.sample->time);
  }

  SourceContext& context_;
  std::span<const NodeWindow> nodes_;
  bool is_before_;
  std::size_t fields_ = context_.aggregate.fields.size();
  bool wants_sample_ = needs_sample(context_.aggregate, is_before_);
  bool wants_occurrence_ = context_.aggregate.needs(Input::held_value) && is_before_;
  /// Where they may lie.
  Window times_ = times_beside(context_.aggregate, is_before_);
  Neighbours result_;
  /// The number of the node that a reader is giving.
  std::size_t node_ = 0;
};

}  // namespace

Neighbours find_neighbours(SourceContext& context, std::span<const NodeWindow> nodes, Side side,
                           MemoryAccount& memory) {
  return NeighbourSearch{context, nodes, side, memory}.run();
}

}  // namespace riffle::store
