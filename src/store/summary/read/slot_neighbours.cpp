#include "riffle/store/summary/read/slot_neighbours.hpp"

#include "riffle/store/read/fold_rows.hpp"

namespace riffle::store {
namespace {

constexpr int reach_growth = 8;

/// Offers every sample that could be the nearest.
class NeighbourVisitor final : public SlotVisitor {
public:
  NeighbourVisitor(const Shape& shape, const Aggregate& aggregate, Neighbours& neighbours)
      : shape_(shape), aggregate_(aggregate), matcher_(aggregate.fields), neighbours_(neighbours) {}

  /// Looks in these times for the nodes that lack a sample there.
  void look(SlotWalk& walk, Window times) {
    std::vector<NodeWindow> ranges;
    nodes_.clear();
    for (std::size_t node = 0; node < neighbours_.nodes().size(); ++node) {
      if (!neighbours_.could_gain_from(node, times)) continue;
      ranges.push_back({neighbours_.nodes()[node], times});
      nodes_.push_back(node);
    }
    walk.walk(ranges, *this);
  }

  void begin_node(std::size_t range) override { node_ = nodes_[range]; }

  void take_slots(const DaySummary& summary, Window times) override {
    for (std::size_t field = 0; field < aggregate_.fields.size(); ++field) {
      RunReader reader{summary, aggregate_.fields[field]};
      for (const auto slot : summary.slots_in(times)) {
        const auto* run = reader.at(slot);
        if (run == nullptr || run->count() == 0) continue;
        neighbours_.offer(node_, field, run->first());
        neighbours_.offer(node_, field, run->last());
      }
    }
  }

  void take_row(const Row& row) override {
    for (const auto& match : codec::Data{row.document, shape_}.match(matcher_)) {
      if (const auto number = match.member.finite_number()) {
        neighbours_.offer(node_, match.path, {*number, row.location.time});
      }
    }
  }

private:
  const Shape& shape_;
  const Aggregate& aggregate_;
  codec::BsonPathMatcher matcher_;
  Neighbours& neighbours_;
  /// The node of each range.
  std::vector<std::size_t> nodes_;
  std::size_t node_ = 0;
};

}  // namespace

std::size_t find_neighbours(Link& link, const Collection& collection, const Aggregate& aggregate,
                            SlotWalk& walk, Neighbours& neighbours) {
  const auto& use = walk.use();
  if (neighbours.times().empty()) return 0;
  // Whole days at the far end, so that no final slot is cut. The line keeps to `max_gap` itself.
  const bool is_before = neighbours.side() == Neighbours::Side::before;
  auto rest = neighbours.times();
  if (is_before) {
    rest.from = start_of_day(rest.from);
  } else {
    rest.to = std::min(start_of_day(rest.to) + day_length, end_of_time);
  }

  std::size_t rows_read = 0;
  if (use.own_writes == nullptr) {
    rows_read = neighbours.search_rows(link, collection,
                                       {.from = collection.policy().expiry.expired_before});
    rest = rest.within(use.final_times);
  }
  NeighbourVisitor visitor{collection.layout->shape(), aggregate, neighbours};
  for (auto reach = Duration{0}; !rest.empty(); reach = reach * reach_growth + day_length) {
    const auto cut = is_before ? start_of_day(rest.to - Duration{1}) - reach
                               : start_of_day(rest.from) + day_length + reach;
    visitor.look(walk, rest.within(is_before ? Window{.from = cut} : Window{.to = cut}));
    rest = rest.within(is_before ? Window{.to = cut} : Window{.from = cut});
  }
  return rows_read;
}

}  // namespace riffle::store
