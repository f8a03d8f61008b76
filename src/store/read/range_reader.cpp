#include "riffle/store/read/range_reader.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <ranges>

#include "store/storage/range_commands.hpp"

namespace riffle::store {
namespace {

constexpr std::size_t largest_batch = 10'000;
/// To pass over so many documents again costs MongoDB less than a query does.
constexpr std::size_t few_ties = 32;

/// Fetches on a side thread. Nothing if none is free.
std::optional<SideCall<std::vector<Batch>>> try_fetch_beside(const ReadContext& context,
                                                             std::vector<RangeRead> reads) {
  return SideCall<std::vector<Batch>>::try_start(
      *context.link,
      [collection = context.collection, order = context.order, reads = std::move(reads)](
          Link& link) { return ReadContext{&link, collection, order}.read(reads); });
}

/// The ranges of one command.
struct Command {
  std::vector<std::size_t> ranges;
  std::vector<RangeRead> reads;
  std::optional<SideCall<std::vector<Batch>>> call;
};

class ManyRanges {
public:
  ManyRanges(const ReadContext& context, std::size_t count,
             const std::function<RangeRead(std::size_t)>& read_of,
             const std::function<void(std::size_t, Batch)>& take)
      : context_(context),
        read_of_(read_of),
        take_(take),
        ranges_in_command_(count > 1 ? ranges_in_command(*context.link) : 1),
        unread_(count) {
    std::iota(unread_.begin(), unread_.end(), 0);
  }

  /// Each round has a command on every side thread that is free, and the last on the job's own.
  void fetch() {
    while (!unread_.empty()) {
      std::vector<Command> round;
      do {
        auto& command = round.emplace_back(next_command());
        if (!unread_.empty()) command.call = try_fetch_beside(context_, command.reads);
      } while (round.back().call && round.size() <= SideThreads::count);
      for (auto& command : round | std::views::reverse) finish(command);
    }
  }

private:
  Command next_command() {
    Command command;
    std::size_t bytes = 0;
    while (!unread_.empty() && command.reads.size() < ranges_in_command_ &&
           bytes < DocumentSizes::reply_bytes) {
      command.ranges.push_back(unread_.front());
      command.reads.push_back(read_of_(unread_.front()));
      unread_.pop_front();
      bytes += command.reads.back().limit() * context_.collection.sizes->mean();
    }
    return command;
  }

  void finish(Command& command) {
    auto& link = *context_.link;
    auto batches = command.call ? command.call->get(link.job()) : context_.read(command.reads);
    // MongoDB works as hard for each further range as for a query of its own.
    link.job().note_round_trips(batches.size() - 1);
    link.job().checkpoint();
    for (std::size_t i = 0; i < batches.size(); ++i) {
      if (batches[i].empty() && !batches[i].is_last()) {
        unread_.push_back(command.ranges[i]);
      } else {
        take_(command.ranges[i], std::move(batches[i]));
      }
    }
  }

  const ReadContext& context_;
  const std::function<RangeRead(std::size_t)>& read_of_;
  const std::function<void(std::size_t, Batch)>& take_;
  std::size_t ranges_in_command_;
  std::deque<std::size_t> unread_;
};

}  // namespace

void RangeCursor::start_past(bson::View place) {
  skips_low_ = context_->order == Order::asc;
  (skips_low_ ? range_.low : range_.high) = range_.index->key_of(place);
  is_among_ties_ = true;
}

RangeRead RangeCursor::next_read(BatchSize size) const {
  // The range's own documents are the best guide, once it has had some.
  const auto fitting = size.bytes / typical_bytes_.value_or(context_->collection.sizes->mean());
  size.rows = std::max<std::size_t>(std::min({size.rows, fitting, largest_batch}), 1);
  return {range_, size, skips_low_, is_among_ties_, context_->takes_json};
}

void RangeCursor::pass(const Batch& batch) {
  is_at_end_ = batch.is_last();
  if (batch.empty()) return;
  typical_bytes_ = batch.bytes() / batch.size();
  context_->collection.sizes->note_mean(*typical_bytes_);

  const auto time_of = [&](std::size_t i) { return context_->layout().locate(batch[i]).time; };
  const auto time_before = std::exchange(time_, time_of(batch.size() - 1));
  std::size_t ties = 1;
  while (ties < std::min(batch.size(), few_ties) && time_of(batch.size() - 1 - ties) == time_) {
    ++ties;
  }
  // A batch that is all of one time may go on from the ties of the one before.
  const bool may_go_on = ties == batch.size() && (ties_ == 0 || time_ == time_before);
  ties_ = may_go_on ? ties_ + ties : ties;
  const bool is_among_ties = ties_ >= few_ties || (may_go_on && is_among_ties_);
  start_past(batch.back());
  is_among_ties_ = is_among_ties;
}

void RangeReader::accept(Batch batch) {
  cursor_.pass(batch);
  if (!batch.empty()) following_ = std::move(batch);
}

bool RangeReader::begin_next_batch(BatchSize size) {
  drop_batch();
  if (auto call = std::exchange(prefetch_, std::nullopt)) {
    accept(std::move(call->get(context_->link->job()).front()));
  }
  while (has_room()) {
    const auto read = next_read(size);
    auto batches = context_->read({&read, 1});
    accept(std::move(batches.front()));
  }
  if (!following_) return false;
  batch_ = *std::exchange(following_, std::nullopt);
  return true;
}

void RangeReader::start_prefetch(BatchSize size) {
  prefetch_ = try_fetch_beside(*context_, {next_read(size)});
}

void fetch_many(const ReadContext& context, std::size_t count,
                const std::function<RangeRead(std::size_t)>& read_of,
                const std::function<void(std::size_t, Batch)>& take) {
  ManyRanges{context, count, read_of, take}.fetch();
}

}  // namespace riffle::store
