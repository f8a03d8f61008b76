#include <algorithm>
#include <tuple>

#include "store/aggregate/plan_reader.hpp"
#include "store/storage/range_commands.hpp"

namespace riffle::store {
namespace {

class TotalsSource final : public SampleSource {
public:
  explicit TotalsSource(SourceContext& context)
      : context_(context), stats_(context.aggregate.fields.size()), fields_(stats_.size()) {}

  bool serves(std::string_view source) const override { return source == source::totals; }
  std::size_t most_plans() const override { return ranges_in_command(context_.link); }

  void plan(std::vector<NodePlan>& plans) override {
    nodes_.clear();
    for (const auto& plan : plans) nodes_.emplace_back(plan.range.node);
    auto folded = context_.collection.storage().fold(context_.link, context_.collection, nodes_,
                                                     context_.aggregate);
    if (!folded) return;
    folded_ = std::move(*folded);
    std::ranges::sort(folded_, {},
                      [](const FoldedSpan& span) { return std::tie(span.node, span.times.from); });
    for (std::size_t i = 0; i < plans.size(); ++i) {
      const bool is_like_first = i > 0 && context_.aggregate.combine;
      plans[i].spans =
          is_like_first ? plans.front().spans : plan_totals(plans[i].range.window, folded_of(i));
    }
  }

  // MongoDB folds combined nodes together, so the first of them yields the totals of all.
  void read(std::size_t plan, const Span& wanted, SampleSink& sink) override {
    if (plan > 0 && context_.aggregate.combine) return;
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
  std::span<const FoldedSpan> folded_of(std::size_t plan) const {
    if (context_.aggregate.combine) return folded_;
    return std::ranges::equal_range(folded_, nodes_[plan], {}, &FoldedSpan::node);
  }

  SourceContext& context_;
  /// Those of the plans.
  Nodes nodes_;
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
