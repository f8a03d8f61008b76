#include "riffle/model/aggregate/aggregate.hpp"

#include <algorithm>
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

}  // namespace

Bucket::Bucket(const Aggregate& aggregate) {
  partials.reserve(aggregate.fields.size());
  while (partials.size() < aggregate.fields.size()) partials.emplace_back(aggregate.functions);
}

Grouper::Grouper(const Aggregate& aggregate, std::function<void(const Group&)> emit)
    : aggregate_(aggregate), emit_(std::move(emit)), bucket_(aggregate) {
  if (aggregate.fill) filled_to_ = aggregate.buckets->containing(*aggregate.selection.from).from;
}

std::span<Partial> Grouper::add_row(Instant time) {
  if (aggregate_.buckets && (bucket_.rows == 0 || time >= bucket_.times.to)) {
    if (bucket_.rows > 0) close_group();
    bucket_.times = aggregate_.buckets->containing(time);
  }
  ++bucket_.rows;
  return bucket_.partials;
}

void Grouper::add_bucket(Bucket bucket) {
  if (bucket_.rows > 0) close_group();
  bucket_ = std::move(bucket);
}

void Grouper::finish() {
  if (bucket_.rows > 0 || !aggregate_.buckets) close_group();
  const auto& selection = aggregate_.selection;
  if (aggregate_.fill && selection.from != selection.to) fill_until(*selection.to, nullptr);
}

Group Grouper::open_group() const {
  Group group{.rows = bucket_.rows};
  if (aggregate_.buckets) group.time = bucket_.times.from;
  for (const auto& partial : bucket_.partials) {
    auto& field = group.fields.emplace_back(FieldSummary{partial.count(), partial.ignored()});
    for (const auto* function : aggregate_.functions) {
      field.figures.push_back(partial.figure(*function));
    }
  }
  return group;
}

void Grouper::close_group() {
  auto group = open_group();
  if (aggregate_.fill) fill_until(bucket_.times.from, &group);
  emit_(group);
  previous_ = std::move(group);
  filled_to_ = bucket_.times.to;
  bucket_.rows = 0;
  for (auto& partial : bucket_.partials) partial.clear();
}

void Grouper::fill_until(Instant end, const Group* next) {
  for (; filled_to_ < end; filled_to_ = aggregate_.buckets->containing(filled_to_).to) {
    emit_(filler(filled_to_, next));
  }
}

Group Grouper::filler(Instant time, const Group* next) const {
  const FieldSummary nothing{.figures = std::vector<Figure>(aggregate_.functions.size())};
  Group group{.time = time, .fields = std::vector(aggregate_.fields.size(), nothing)};
  const bool linear = aggregate_.fill == Fill::linear;
  if (aggregate_.fill == Fill::empty || !previous_ || (linear && next == nullptr)) return group;

  const std::chrono::duration<double> elapsed = time - *previous_->time;
  for (std::size_t field = 0; field < group.fields.size(); ++field) {
    for (std::size_t function = 0; function < nothing.figures.size(); ++function) {
      const auto& before = previous_->fields[field].figures[function];
      if (!as_real(before)) continue;
      group.fields[field].figures[function] =
          linear ? between(before, next->fields[field].figures[function],
                           elapsed / (*next->time - *previous_->time))
                 : before;
    }
  }
  return group;
}

}  // namespace riffle
