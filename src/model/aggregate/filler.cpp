#include "riffle/model/aggregate/filler.hpp"

#include <cmath>
#include <utility>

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

/// Where there is no sample, the line has figures of its own.
bool can_be_filled(const Function& function) {
  return function.is_number && !function.is_of_line();
}

struct ListBytes {
  template <class Amount>
  std::size_t operator()(const Tally<Amount>& tally) const {
    std::size_t bytes = 0;
    for (const auto& entry : tally) bytes += sizeof entry + text_bytes_of(entry.first);
    return bytes;
  }
  std::size_t operator()(const auto& /*scalar*/) const { return 0; }
};

std::size_t bytes_of(const Group& group) {
  auto bytes = sizeof group;
  for (const auto& field : group.fields) {
    bytes += sizeof field;
    for (const auto& figure : field.figures) bytes += sizeof figure + visit(ListBytes{}, figure);
  }
  return bytes;
}

}  // namespace

Filler::Filler(const Aggregate& aggregate, MemoryAccount& memory, Group blank, GroupSink emit)
    : aggregate_(aggregate),
      blank_(std::move(blank)),
      emit_(std::move(emit)),
      filled_to_(aggregate.buckets->containing(*aggregate.selection.from).from),
      charge_(memory),
      before_(aggregate.fields.size()),
      after_(aggregate.fields.size()) {}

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

void Filler::fill_and_emit(Group group) {
  for (std::size_t field = 0; field < group.fields.size(); ++field) {
    if (is_gap(group, field)) fill(*group.time, field, group.fields[field].figures);
  }
  emit_(group);
  for (std::size_t field = 0; field < group.fields.size(); ++field) {
    if (is_gap(group, field)) continue;
    before_[field] = {*group.time, std::move(group.fields[field].figures)};
  }
  filled_to_ = aggregate_.buckets->containing(*group.time).to;
}

void Filler::fill(Instant time, std::size_t field, std::vector<Figure>& figures) const {
  const auto& before = before_[field];
  if (aggregate_.fill == Fill::empty || !before) return;
  const auto* after = after_[field] < waiting_.size() ? &waiting_[after_[field]] : nullptr;
  const std::chrono::duration<double> elapsed = time - before->time;
  for (std::size_t i = 0; i < figures.size(); ++i) {
    if (!can_be_filled(aggregate_.functions[i])) continue;
    if (aggregate_.fill == Fill::previous) {
      figures[i] = before->figures[i];
    } else if (after != nullptr) {
      figures[i] = between(before->figures[i], after->fields[field].figures[i],
                           elapsed / (*after->time - before->time));
    }
  }
}

}  // namespace riffle
