#include "riffle/store/read/fetch.hpp"

#include <deque>
#include <numeric>
#include <ranges>

#include "riffle/store/storage/range_commands.hpp"

namespace riffle::store {
namespace {

/// The ranges of one command.
struct Command {
  std::vector<std::size_t> ranges;
  std::vector<RangeRead> reads;
  std::optional<SideCall<std::vector<Batch>>> call;
};

class ManyRanges {
public:
  ManyRanges(const Reading& reading, std::size_t count,
             const std::function<RangeRead(std::size_t)>& read_of,
             const std::function<void(std::size_t, Batch)>& take)
      : reading_(reading),
        read_of_(read_of),
        take_(take),
        ranges_in_command_(count > 1 ? ranges_in_command(*reading.link) : 1),
        unread_(count) {
    std::iota(unread_.begin(), unread_.end(), 0);
  }

  /// Each round has a command on every side thread that is free, and the last on the job's own.
  void fetch() {
    while (!unread_.empty()) {
      std::vector<Command> round;
      do {
        auto& command = round.emplace_back(next_command());
        if (!unread_.empty()) command.call = try_fetch_beside(reading_, command.reads);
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
      bytes += command.reads.back().limit() * reading_.collection.sizes->mean();
    }
    return command;
  }

  void finish(Command& command) {
    auto& link = *reading_.link;
    auto batches = command.call ? command.call->get(link.job())
                                : reading_.collection.storage().read(link, reading_.collection,
                                                                     reading_.order, command.reads);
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

  const Reading& reading_;
  const std::function<RangeRead(std::size_t)>& read_of_;
  const std::function<void(std::size_t, Batch)>& take_;
  std::size_t ranges_in_command_;
  std::deque<std::size_t> unread_;
};

}  // namespace

Batch fetch_one(const Reading& reading, const RangeRead& read) {
  auto batches = reading.collection.storage().read(*reading.link, reading.collection, reading.order,
                                                   {&read, 1});
  return std::move(batches.front());
}

std::optional<SideCall<std::vector<Batch>>> try_fetch_beside(const Reading& reading,
                                                             std::vector<RangeRead> reads) {
  return SideCall<std::vector<Batch>>::try_start(
      *reading.link,
      [collection = reading.collection, order = reading.order, reads = std::move(reads)](
          Link& link) { return collection.storage().read(link, collection, order, reads); });
}

void fetch_many(const Reading& reading, std::size_t count,
                const std::function<RangeRead(std::size_t)>& read_of,
                const std::function<void(std::size_t, Batch)>& take) {
  ManyRanges{reading, count, read_of, take}.fetch();
}

}  // namespace riffle::store
