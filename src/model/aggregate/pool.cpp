#include "riffle/model/aggregate/pool.hpp"

namespace riffle {

std::span<Partial> Pool::add_rows(Instant time, std::size_t rows) {
  if (last_used_ == nullptr || !last_used_->times.contains(time)) {
    const auto later = buckets_.upper_bound(time);
    if (later != buckets_.begin() && std::prev(later)->second.times.contains(time)) {
      last_used_ = &std::prev(later)->second;
    } else {
      Bucket bucket{aggregate_};
      if (aggregate_.buckets) bucket.times = aggregate_.buckets->containing(time);
      last_used_ = &buckets_.emplace(bucket.times.from, std::move(bucket)).first->second;
    }
  }
  last_used_->rows += rows;
  return last_used_->partials;
}

std::size_t Pool::bytes() const {
  constexpr std::size_t accumulator_bytes = 112;
  const auto partial_bytes = sizeof(Partial) + aggregate_.functions.size() * accumulator_bytes;
  return size() * (2 * sizeof(Bucket) + aggregate_.fields.size() * partial_bytes);
}

void Pool::pour_into(Grouper& grouper) && {
  while (!buckets_.empty())
    grouper.add_bucket(std::move(buckets_.extract(buckets_.begin()).mapped()));
}

}  // namespace riffle
