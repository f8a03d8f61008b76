#include "model/aggregate/grouper.hpp"

#include <iterator>
#include <utility>

namespace riffle {
namespace {

/// A single step of a line can cross millions of the cells that `during` makes.
constexpr std::size_t moves_between_checkpoints = 65'536;

/// An estimate, with its node of the map, but without the values that states keep.
std::size_t bytes_of_bucket(const Aggregate& aggregate) {
  return 2 * sizeof(Bucket) + aggregate.fields.size() * Partial::bytes_for(aggregate.functions);
}

}  // namespace

Grouper::Grouper(const Aggregate& aggregate, TimeOrder order, MemoryAccount& memory, GroupEmit emit,
                 const std::function<void()>& checkpoint, std::shared_ptr<const GroupLabels> labels)
    : aggregate_(aggregate),
      order_(order),
      memory_(memory),
      emit_(std::move(emit)),
      checkpoint_(checkpoint),
      labels_(std::move(labels)),
      charge_(memory, MemoryUse::buckets) {
  if (aggregate.fill) filler_ = std::make_unique<Filler>(aggregate, memory, emit_, labels_);
}

void Grouper::merge(const Grouper& later) {
  cell_ = {};
  for (const auto& [start, theirs] : later.open_) {
    move_to_bucket(start);
    auto& own = current_->second;
    own.rows += theirs.rows;
    for (std::size_t field = 0; field < own.partials.size(); ++field)
      own.partials[field].merge(theirs.partials[field], memory_);
  }
}

void Grouper::finish() {
  if (!aggregate_.buckets && open_.empty()) open({});
  close_all();
  cell_ = {};
  if (filler_) filler_->finish();
}

void Grouper::move_to(Instant time) {
  if (++moves_ % moves_between_checkpoints == 0) checkpoint_();
  const auto [times, counts] = counted_.around(time);
  if (!counts) {
    cell_ = {times};
    return;
  }
  if (current_ == open_.end() || !current_->second.times.contains(time)) move_to_bucket(time);
  auto& bucket = current_->second;
  if (order_ == TimeOrder::any && cell_.bucket != nullptr && times.covers(bucket.times))
    cell_.bucket->next = &bucket;
  cell_ = {times.within(bucket.times), &bucket};
}

// A line steps back to its last sample. So the buckets on both sides are tried before a search.
void Grouper::move_to_bucket(Instant time) {
  if (current_ != open_.end()) {
    const bool goes_back = time < current_->first && current_ != open_.begin();
    std::advance(current_, goes_back ? -1 : 1);
  }
  if (current_ != open_.end() && current_->second.times.contains(time)) return;
  const bool is_after_all = open_.empty() || open_.rbegin()->first <= time;
  current_ = is_after_all ? open_.end() : open_.upper_bound(time);
  if (current_ != open_.begin()) {
    --current_;
    if (current_->second.times.contains(time)) return;
  }
  if (order_ == TimeOrder::ascending) {
    close_all();
  } else {
    charge_.add(bytes_of_bucket(aggregate_));
  }
  open(aggregate_.buckets ? aggregate_.buckets->containing(time) : Window{});
}

void Grouper::open(Window times) {
  if (spare_) {
    spare_.key() = times.from;
    current_ = open_.insert(open_.end(), std::move(spare_));
  } else {
    current_ = open_.try_emplace(open_.end(), times.from);
  }
  auto& bucket = current_->second;
  bucket.times = times;
  bucket.rows = 0;
  bucket.next = nullptr;
  bucket.partials.resize(aggregate_.fields.size());
  for (auto& partial : bucket.partials) {
    partial.reset(aggregate_.functions, memory_);
    if (keeps_last_times_) partial.keep<LastSample>(memory_);
  }
}

void Grouper::close_all() {
  current_ = open_.end();
  while (!open_.empty()) {
    spare_ = open_.extract(open_.begin());
    if (order_ == TimeOrder::any) charge_.resize(open_.size() * bytes_of_bucket(aggregate_));
    auto group = group_of(spare_.mapped());
    for (auto& partial : spare_.mapped().partials) partial.clear();
    if (filler_) {
      filler_->add(std::move(group));
    } else {
      emit_(group);
    }
  }
}

Group Grouper::group_of(const Bucket& bucket) const {
  Group group{.rows = bucket.rows, .labels = labels_};
  if (aggregate_.buckets) group.time = bucket.times.from;
  group.fields.reserve(bucket.partials.size());
  for (const auto& partial : bucket.partials)
    group.fields.push_back(partial.summary(aggregate_.functions));
  return group;
}

}  // namespace riffle
