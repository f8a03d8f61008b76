#include "riffle/model/aggregate/fill.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "model/aggregate/partial.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"
#include "riffle/base/time_text.hpp"

namespace riffle {
namespace {

std::optional<double> as_real(const Figure& figure) {
  if (const auto* integer = std::get_if<WideInteger>(&figure)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&figure)) return *real;
  return std::nullopt;
}

Figure between(const Figure& before, const Figure& after, double fraction) {
  const auto from = as_real(before);
  const auto to = as_real(after);
  return from && to ? std::lerp(*from, *to, fraction) : Figure{};
}

bool is_text(const Figure& figure) { return std::holds_alternative<std::string>(figure); }

Error lost_start(std::string_view node, std::string_view path, Instant time) {
  return {
      Code::history_lost,
      fmt::format(
          "fill would begin from a value of {}{} at about {}. Its report has expired, and its "
          "slot keeps only the last value, and no text of over {} bytes. Give another fill, or a "
          "max_gap that does not reach back to it",
          cite(path), node.empty() ? "" : " of node " + cite(node), to_text(time),
          TextEnds::most_stored_bytes),
      "fill"};
}

struct HeapBytes {
  template <class Amount>
  std::size_t operator()(const Histogram<Amount>& histogram) const {
    std::size_t bytes = 0;
    for (const auto& entry : histogram) bytes += sizeof entry + text_bytes_of(entry.first);
    return bytes;
  }
  std::size_t operator()(const std::string& text) const { return text.size(); }
  std::size_t operator()(const auto& /*scalar*/) const { return 0; }
};

}  // namespace

std::size_t bytes_of(const Group& group) {
  auto bytes = sizeof group;
  for (const auto& field : group.fields) {
    bytes += sizeof field;
    for (const auto& figure : field.figures) bytes += sizeof figure + visit(HeapBytes{}, figure);
  }
  return bytes;
}

FillStart::FillStart(const Aggregate& aggregate, NodeWindow part, MemoryAccount& memory)
    : paths_(aggregate.fields),
      part_(part),
      earliest_(std::max(part.window.from, aggregate.selection.window().from -
                                               aggregate.line.longest_hold() + Duration{1})),
      counted_(part.window, aggregate.during),
      is_text_enough_(std::ranges::none_of(aggregate.functions,
                                           [](const Function& function) {
                                             return function.can_be_filled() &&
                                                    !function.takes_text;
                                           })),
      fields_(aggregate.fields.size(),
              {LastBefore<Sample>{true}, LastBefore<Text>{aggregate.needs_texts()}}),
      charge_(memory, MemoryUse::texts) {}

bool FillStart::wants(Instant time) const {
  return time >= earliest_ && std::ranges::any_of(fields_, [this](const Field& field) {
           return field.sample.is_wanted() && !(is_text_enough_ && field.text.found());
         });
}

void FillStart::add(const Block& block) {
  for (std::size_t field = 0; field < fields_.size(); ++field) {
    const auto& column = block.columns[field];
    for (std::size_t i = 0; i < column.times.size(); ++i) {
      if (counts(column.times[i])) fields_[field].sample.offer(column.samples()[i]);
    }
    const auto texts = std::views::reverse(column.texts);
    const auto last = std::ranges::find_if(texts, [&](auto& text) { return counts(text.time); });
    if (last != texts.end()) fields_[field].text.offer(*last);
  }
}

void FillStart::add(const Rollup& rollup) {
  for (std::size_t field = 0; field < fields_.size(); ++field) {
    if (const auto* stats = rollup.fields[field]) add(*stats, fields_[field]);
  }
}

/// Whether any time from the first to the last counts.
bool FillStart::may_count(Instant first, Instant last) {
  return last >= earliest_ &&
         (counts(last) || counted_.cuts({std::max(first, earliest_), last + Duration{1}}));
}

void FillStart::add(const SampleStats& stats, Field& field) {
  const auto lose = [&field](Instant time) {
    field.lost = std::max(field.lost.value_or(time), time);
  };
  if (stats.count() > 0 && counts(stats.last().time)) {
    field.sample.offer(stats.last());
  } else if (stats.count() > 0 && may_count(stats.first().time, stats.last().time)) {
    lose(stats.last().time);
  }
  const auto& texts = stats.texts();
  if (!texts) return;
  if (counts(texts->last.time) && TextEnds::is_whole(texts->last)) {
    field.text.offer(texts->last);
  } else if (may_count(texts->first.time, texts->last.time)) {
    lose(texts->last.time);
  }
}

void FillStart::end_part() {
  std::size_t bytes = 0;
  for (std::size_t field = 0; auto& [sample, text, lost] : fields_) {
    sample.end_part();
    text.end_part();
    if (text.found()) bytes += text.found()->value.size();
    const bool has_later = (sample.found() && sample.found()->time >= lost) ||
                           (is_text_enough_ && text.found() && text.found()->time > lost);
    if (lost && !has_later) throw lost_start(node(), paths_[field], *lost);
    ++field;
  }
  charge_.resize(bytes);
}

Filler::Filler(const Aggregate& aggregate, MemoryAccount& memory, const GroupEmit& emit,
               std::shared_ptr<const GroupLabels> labels)
    : aggregate_(aggregate),
      memory_(memory),
      emit_(emit),
      blank_{.labels = std::move(labels)},
      charge_(memory, MemoryUse::filling),
      before_(aggregate.fields.size() * aggregate.functions.size()),
      after_(aggregate.fields.size()) {
  Partial blank;
  blank.reset(aggregate.functions, memory);
  blank_.fields.assign(aggregate.fields.size(), blank.summary(aggregate.functions));
}

// Each value counts as a group of its own.
void Filler::start_from(const FillStart& start) {
  const auto& functions = aggregate_.functions;
  Partial partial;
  for (std::size_t field = 0; const auto& [sample, text, lost] : start.fields()) {
    if (const auto& found = text.found()) {
      partial.reset(functions, memory_);
      partial.add_texts(*found, *found, memory_);
      start_from(field, partial.summary(functions));
    }
    if (const auto& found = sample.found()) {
      partial.reset(functions, memory_);
      partial.keep<LastSample>(memory_);
      partial.add(*found);
      start_from(field, partial.summary(functions));
    }
    ++field;
  }
}

void Filler::start_from(std::size_t field, const FieldSummary& summary) {
  for (std::size_t i = 0; i < summary.figures.size(); ++i) {
    auto& anchor = before(field, i);
    const bool has_figure = summary.count > 0 || is_text(summary.figures[i]);
    if (has_figure && (!anchor || anchor->last_time <= summary.last_time))
      anchor = {*summary.last_time, summary.last_time, summary.figures[i]};
  }
}

bool Filler::has_start() const {
  return std::ranges::any_of(before_, [](const auto& anchor) { return anchor.has_value(); });
}

void Filler::add(Group group) {
  waiting_.push_back(std::move(group));
  if (must_wait(waiting_.back())) {
    charge_.add(bytes_of(waiting_.back()));
  } else {
    emit_waiting();
  }
}

void Filler::finish() {
  emit_waiting();
  const auto& selection = aggregate_.selection;
  if (selection.from != selection.to) emit_blanks_until(*selection.to);
  filled_to_ = start_;
  std::ranges::fill(before_, std::nullopt);
}

bool Filler::is_gap(const Group& group, std::size_t field) const {
  return (aggregate_.fill_by == FillBy::field ? group.fields[field].count : group.rows) == 0;
}

bool Filler::must_wait(const Group& group) const {
  if (aggregate_.fill != Fill::linear) return false;
  for (std::size_t field = 0; field < group.fields.size(); ++field) {
    if (is_gap(group, field)) return true;
  }
  return false;
}

void Filler::emit_waiting() {
  for (std::size_t i = 0; i < waiting_.size(); ++i) {
    for (std::size_t field = 0; field < after_.size(); ++field) {
      auto& after = after_[field];
      after = std::max(after, i);
      while (after < waiting_.size() && is_gap(waiting_[after], field)) ++after;
    }
    emit_blanks_until(*waiting_[i].time);
    fill_and_emit(std::move(waiting_[i]));
  }
  waiting_.clear();
  charge_.resize(0);
  std::ranges::fill(after_, 0);
}

void Filler::emit_blanks_until(Instant end) {
  while (filled_to_ < end) {
    blank_.time = filled_to_;
    fill_and_emit(blank_);
  }
}

// A figure that is text stays as it is, although its field has no sample there.
void Filler::fill_and_emit(Group group) {
  const auto time = *group.time;
  for (std::size_t field = 0; field < group.fields.size() && aggregate_.fill != Fill::empty;
       ++field) {
    const bool has_gap = is_gap(group, field);
    auto& summary = group.fields[field];
    for (std::size_t i = 0; i < summary.figures.size(); ++i) {
      auto& figure = summary.figures[i];
      if (!aggregate_.functions[i].can_be_filled()) continue;
      if (has_gap && !is_text(figure)) {
        figure = filling(time, field, i);
      } else if (!has_gap || aggregate_.fill == Fill::previous) {
        before(field, i) = {time, summary.last_time, figure};
      }
    }
  }
  emit_(group);
  filled_to_ = aggregate_.buckets->containing(time).to;
}

Figure Filler::filling(Instant time, std::size_t field, std::size_t figure) {
  const auto& anchor = before(field, figure);
  if (!anchor) return {};
  if (aggregate_.fill == Fill::previous) {
    const bool has_ended =
        anchor->last_time && *anchor->last_time + aggregate_.line.longest_hold() <= time;
    return has_ended ? Figure{} : anchor->figure;
  }
  if (after_[field] >= waiting_.size()) return {};
  const auto& after = waiting_[after_[field]];
  const std::chrono::duration<double> elapsed = time - anchor->time;
  return between(anchor->figure, after.fields[field].figures[figure],
                 elapsed / (*after.time - anchor->time));
}

}  // namespace riffle
