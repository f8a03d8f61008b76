#include "store/aggregate/plan_reader.hpp"

#include <algorithm>
#include <bit>

#include "riffle/store/read/row_stream.hpp"

namespace riffle::store {
namespace {

// A block is small enough to stay in the processor's cache, unless it has very many fields.
constexpr std::size_t most_rows_of_block = 256;
constexpr std::size_t most_values_of_block = 65'536;
constexpr std::size_t most_text_bytes_of_block = 64 * kibibyte;

std::vector<NodeWindow> ranges_of_documents(std::span<const NodePlan> plans) {
  std::vector<NodeWindow> ranges;
  for (const auto& plan : plans) {
    for (const auto& span : plan.spans) {
      if (span.reads_documents()) ranges.push_back({plan.range.node, span.times});
    }
  }
  return ranges;
}

/// Nothing for a value that is no string, boolean or finite number.
std::optional<PlainValue> plain_value_in(const bson::Element& element) {
  if (element.is(BSON_TYPE_BOOL)) return element.as<std::uint8_t>() != 0;
  if (const auto text = element.text()) return std::string{*text};
  return element.finite_number();
}

}  // namespace

BlockBuilder::BlockBuilder(SourceContext& context, SampleSink& sink)
    : context_(context),
      sink_(sink),
      fields_(context.aggregate.fields),
      needs_texts_(context.aggregate.needs_texts()),
      most_rows_(
          std::min(std::bit_floor(most_values_of_block / (context.aggregate.fields.size() + 1)),
                   most_rows_of_block)) {
  block_.columns.resize(context.aggregate.fields.size());
}

void BlockBuilder::add(const Row& row) {
  const auto time = row.location.time;
  block_.times.push_back(time);
  const auto& shape = context_.collection.layout->shape();
  for (const auto& match : codec::Data{row.document, shape}.match(fields_)) {
    auto& column = block_.columns[match.path];
    if (const auto number = codec::sample_in(match.member)) {
      column.values.push_back(*number);
      column.times.push_back(time);
    } else if (!match.member.is(BSON_TYPE_NULL)) {
      column.ignored.push_back(time);
      if (const auto text = needs_texts_ ? match.member.text() : std::nullopt) {
        text_bytes_ += text->size();
        column.texts.push_back({std::string{*text}, time});
      }
    }
    if (!context_.needs_occurrences) continue;
    if (auto value = plain_value_in(match.member)) {
      text_bytes_ += text_bytes_of(*value);
      column.occurrences.push_back({std::move(*value), time});
    }
  }
  if (block_.times.size() >= most_rows_ || text_bytes_ > most_text_bytes_of_block) flush();
}

void BlockBuilder::flush() {
  if (block_.times.empty()) return;
  sink_.add(block_);
  context_.coverage.rows_read += block_.times.size();
  block_.times.clear();
  for (auto& column : block_.columns) column.clear();
  text_bytes_ = 0;
}

PlanReader::PlanReader(SourceContext& context) : context_(context) {
  for (const auto make_source : {make_slot_source, make_totals_source}) {
    if (auto source = make_source(context)) sources_.push_back(std::move(source));
  }
}

std::vector<NodePlan> PlanReader::plan_next(std::span<NodeWindow>& ranges) {
  auto count = ranges.size();
  for (const auto& source : sources_) count = std::min(count, source->most_plans());
  std::vector<NodePlan> plans;
  for (const auto& range : ranges.first(count)) plans.push_back({range, {Span{range.window}}});
  for (const auto& source : sources_) source->plan(plans);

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
  BlockBuilder blocks{context_, sink};
  std::size_t number = 0;
  bool has_begun = false;
  for (std::span rest{ranges}; !rest.empty();) {
    const auto plans = plan_next(rest);
    auto stream = RowStream::range_by_range(link, collection, ranges_of_documents(plans),
                                            aggregate.selection.where);
    const auto* row = stream.next_row();
    const auto read_span = [&](std::size_t plan, const Span& span) {
      const NodeWindow range{plans[plan].range.node, span.times};
      if (span.source == source::rows) {
        for (; row != nullptr && row->lies_in(range); row = stream.next_row()) blocks.add(*row);
        blocks.flush();
        return;
      }
      (*std::ranges::find(sources_, span.source, &SampleSource::name))
          ->read(plan, span.times, sink);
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
