#include "riffle/model/aggregate/pool.hpp"

namespace riffle {

Bucket& Pool::find_or_add(Instant time) {
  const auto later = buckets_.upper_bound(time);
  if (later != buckets_.begin() && std::prev(later)->second.times.contains(time)) {
    return std::prev(later)->second;
  }
  charge_.add(bucket_bytes());
  Bucket bucket{aggregate_, memory_};
  if (aggregate_.buckets) bucket.times = aggregate_.buckets->containing(time);
  return buckets_.emplace_hint(later, bucket.times.from, std::move(bucket))->second;
}

std::size_t Pool::bucket_bytes() const {
  constexpr std::size_t accumulator_bytes = 112;
  const auto partial_bytes = sizeof(Partial) + aggregate_.functions.size() * accumulator_bytes;
  return 2 * sizeof(Bucket) + aggregate_.fields.size() * partial_bytes;
}

void Pool::pour(const GroupSink& emit) {
  last_used_ = nullptr;
  Grouper grouper{aggregate_, memory_, emit};
  while (!buckets_.empty()) {
    charge_.release(bucket_bytes());
    grouper.add_bucket(buckets_.extract(buckets_.begin()).mapped());
  }
  grouper.finish();
}

}  // namespace riffle
