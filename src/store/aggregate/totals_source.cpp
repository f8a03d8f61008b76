#include <algorithm>
#include <tuple>

#include "riffle/model/aggregate/partition.hpp"
#include "store/aggregate/plan_reader.hpp"
#include "store/storage/range_commands.hpp"

namespace riffle::store {
namespace {

class TotalsSource final : public SampleSource {
public:
  explicit TotalsSource(SourceContext& context)
      : context_(context), stats_(aggregate_.fields.size()), fields_(stats_.size()) {
    if (!aggregate_.group_by.empty()) aggregate_.combine = false;
  }

  bool serves(std::string_view source) const override { return source == source::totals; }
  std::size_t most_plans() const override { return ranges_in_command(context_.link); }

  void plan(std::vector<NodePlan>& plans) override {
    nodes_.clear();
    numbers_.clear();
    for (std::size_t i = 0; i < plans.size(); ++i) {
      if (!is_undivided(plans[i].range.node)) continue;
      nodes_.emplace_back(plans[i].range.node);
      numbers_.push_back(i);
    }
    if (nodes_.empty()) return;
    auto folded =
        context_.collection.storage().fold(context_.link, context_.collection, nodes_, aggregate_);
    if (!folded) return;
    folded_ = std::move(*folded);
    std::ranges::sort(folded_, {},
                      [](const FoldedSpan& span) { return std::tie(span.node, span.times.from); });
    const auto& first = plans[numbers_.front()];
    for (const auto i : numbers_) {
      const bool is_like_first = &plans[i] != &first && aggregate_.combine;
      plans[i].spans =
          is_like_first ? first.spans : plan_totals(plans[i].range.window, folded_of(i));
    }
  }

  // MongoDB folds combined nodes together, so the first of them yields the totals of all.
  void read(std::size_t plan, const Span& wanted, SampleSink& sink) override {
    if (plan > numbers_.front() && aggregate_.combine) return;
    for (const auto& span : folded_of(plan)) {
      if (!wanted.times.contains(span.times.from)) continue;
      for (std::size_t field = 0; field < stats_.size(); ++field) {
        fields_[field] = &(stats_[field] = SampleStats{(*span.totals)[field]});
      }
      sink.add(Rollup{span.times.from, span.rows, fields_});
      context_.coverage.rows_read += span.rows;
    }
  }

private:
  /// MongoDB folds the whole range, so a node whose labels change in it is left to rows.
  bool is_undivided(std::string_view node) {
    if (!aggregate_.goes_by_labels()) return true;
    const auto range = aggregate_.selection.window();
    const auto parts = partition_.parts_of(node, range);
    return !parts.empty() && parts.front().times == range;
  }

  std::span<const FoldedSpan> folded_of(std::size_t plan) const {
    if (aggregate_.combine) return folded_;
    const auto& node = nodes_[std::ranges::lower_bound(numbers_, plan) - numbers_.begin()];
    return std::ranges::equal_range(folded_, node, {}, &FoldedSpan::node);
  }

  SourceContext& context_;
  /// As MongoDB is to fold it, which knows no labels.
  Aggregate aggregate_ = context_.aggregate;
  Partition partition_{aggregate_};
  /// Those that it serves, and the numbers of their plans.
  Nodes nodes_;
  std::vector<std::size_t> numbers_;
  /// By node, and then by time.
  std::vector<FoldedSpan> folded_;
  // One of each for each field.
  std::vector<SampleStats> stats_;
  std::vector<const SampleStats*> fields_;
};

}  // namespace

std::unique_ptr<SampleSource> make_totals_source(SourceContext& context) {
  const auto& collection = context.collection;
  if (!collection.storage().can_fold(collection.layout->shape(), context.aggregate)) return nullptr;
  return std::make_unique<TotalsSource>(context);
}

}  // namespace riffle::store
