#include "store/aggregate/plan_reader.hpp"

#include <algorithm>

#include "riffle/model/aggregate/partition.hpp"
#include "riffle/store/read/row_stream.hpp"

namespace riffle::store {
namespace {

std::vector<NodeWindow> ranges_of_documents(std::span<const NodePlan> plans) {
  std::vector<NodeWindow> ranges;
  for (const auto& plan : plans) {
    for (const auto& span : plan.spans) {
      if (span.reads_documents()) ranges.push_back({plan.range.node, span.times});
    }
  }
  return ranges;
}

void keep_within(NodePlan& plan, std::span<const Partition::Part> parts) {
  for (const auto& span : std::exchange(plan.spans, {})) {
    for (const auto& part : Partition::overlapping(parts, span.times))
      plan.spans.push_back({span.times.within(part.times), span.source, span.counts_misfits});
  }
}

}  // namespace

PlanReader::PlanReader(SourceContext& context) : context_(context) {
  for (const auto make_source : {make_summary_source, make_totals_source}) {
    if (auto source = make_source(context)) sources_.push_back(std::move(source));
  }
}

std::vector<NodePlan> PlanReader::plan_next(std::span<NodeWindow>& ranges) {
  auto count = ranges.size();
  for (const auto& source : sources_) count = std::min(count, source->most_plans());
  std::vector<NodePlan> plans;
  for (const auto& range : ranges.first(count)) plans.push_back({range, {Span{range.window}}});
  for (const auto& source : sources_) source->plan(plans);

  if (const auto& aggregate = context_.aggregate;
      aggregate.selection.is_narrowed() && !aggregate.needs_line()) {
    Partition partition{aggregate};
    for (auto& plan : plans)
      keep_within(plan, partition.parts_of(plan.range.node, plan.range.window));
  }
  ranges = ranges.subspan(plans.size() - 1);
  auto& last = plans.back();
  last.is_continued = last.range.window.to < ranges.front().window.to;
  ranges.front().window.from = last.range.window.to;
  if (!last.is_continued) ranges = ranges.subspan(1);
  return plans;
}

void PlanReader::read(std::vector<NodeWindow> ranges, SampleSink& sink, const RangeVisit& begin,
                      const RangeVisit& end) {
  auto& [link, collection, aggregate, slots, coverage, needs_occurrences] = context_;
  auto blocks = blocks_for(context_, sink);
  std::size_t number = 0;
  bool has_begun = false;
  for (std::span rest{ranges}; !rest.empty();) {
    const auto plans = plan_next(rest);
    auto stream = RowStream::range_by_range(link, collection, ranges_of_documents(plans),
                                            aggregate.selection);
    const auto* row = stream.next_row();
    const auto read_span = [&](std::size_t plan, const Span& span) {
      const NodeWindow range{plans[plan].range.node, span.times};
      if (span.source == source::rows) {
        for (; row != nullptr && row->lies_in(range); row = stream.next_row()) blocks.add(*row);
        blocks.flush();
        return;
      }
      const auto serves = [&span](const auto& source) { return source->serves(span.source); };
      (*std::ranges::find_if(sources_, serves))->read(plan, span, sink);
      for (; row != nullptr && row->lies_in(range); row = stream.next_row()) ++coverage.rows_read;
    };
    for (std::size_t plan = 0; plan < plans.size(); ++plan) {
      link.job().checkpoint();
      if (!has_begun) begin(number);
      for (const auto& span : plans[plan].spans) read_span(plan, span);
      has_begun = plans[plan].is_continued;
      if (!has_begun) end(number++);
    }
    coverage.misfits += stream.take_misfits();
  }
}

}  // namespace riffle::store
