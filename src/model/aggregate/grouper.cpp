#include "riffle/model/aggregate/grouper.hpp"

#include <utility>

namespace riffle {

Bucket::Bucket(const Aggregate& aggregate, MemoryAccount& memory) {
  partials.reserve(aggregate.fields.size());
  while (partials.size() < aggregate.fields.size()) {
    partials.emplace_back(aggregate.functions, memory);
  }
}

Grouper::Grouper(const Aggregate& aggregate, MemoryAccount& memory, GroupSink emit)
    : aggregate_(aggregate), emit_(std::move(emit)), bucket_(aggregate, memory) {
  if (aggregate.fill) filler_.emplace(aggregate, memory, group_of(bucket_), emit_);
}

std::span<Partial> Grouper::add_rows(Instant time, std::size_t rows) {
  if (aggregate_.buckets && (bucket_.rows == 0 || time >= bucket_.times.to)) {
    if (bucket_.rows > 0) {
      add_bucket(bucket_);
      bucket_.rows = 0;
      for (auto& partial : bucket_.partials) partial.clear();
    }
    bucket_.times = aggregate_.buckets->containing(time);
  }
  bucket_.rows += rows;
  return bucket_.partials;
}

void Grouper::add_bucket(const Bucket& bucket) {
  has_group_ = true;
  if (filler_) {
    filler_->add(group_of(bucket));
  } else {
    emit_(group_of(bucket));
  }
}

void Grouper::finish() {
  const bool lacks_only_group = !aggregate_.buckets && !has_group_;
  if (bucket_.rows > 0 || lacks_only_group) add_bucket(bucket_);
  if (filler_) filler_->finish();
}

Group Grouper::group_of(const Bucket& bucket) const {
  Group group{.rows = bucket.rows};
  if (aggregate_.buckets) group.time = bucket.times.from;
  group.fields.reserve(bucket.partials.size());
  for (const auto& partial : bucket.partials) {
    auto& field = group.fields.emplace_back(FieldSummary{partial.count(), partial.ignored()});
    field.figures.reserve(aggregate_.functions.size());
    for (const auto& function : aggregate_.functions) {
      field.figures.push_back(partial.figure(function));
    }
  }
  return group;
}

}  // namespace riffle
