#include "riffle/store/read/range_reader.hpp"

#include <utility>

namespace riffle::store {

void RangeReader::accept(Batch batch) {
  cursor_.pass(batch);
  if (!batch.empty()) following_ = std::move(batch);
}

bool RangeReader::begin_next_batch(BatchSize size) {
  drop_batch();
  if (auto call = std::exchange(prefetch_, std::nullopt)) {
    accept(std::move(call->get(reading_->link->job()).front()));
  }
  while (has_room()) accept(fetch_one(*reading_, next_read(size)));
  if (!following_) return false;
  batch_ = *std::exchange(following_, std::nullopt);
  return true;
}

void RangeReader::start_prefetch(BatchSize size) {
  prefetch_ = try_fetch_beside(*reading_, {next_read(size)});
}

}  // namespace riffle::store
