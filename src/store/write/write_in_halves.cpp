#include "riffle/store/write/write_in_halves.hpp"

#include <array>
#include <exception>

#include "riffle/store/mongo/side_call.hpp"

namespace riffle::store {
namespace {

/// Fewer do not pay for a second command.
constexpr std::size_t fewest_in_half = 32;

/// Copies of some writes and of their reports, since a side call must own what it uses.
class Half {
public:
  void add(Write& write) {
    originals_.push_back(&write);
    copies_.emplace_back(*write.report, write.on_conflict);
  }

  std::size_t size() const { return originals_.size(); }

  /// It gives the outcomes that there are even after an error.
  struct Result {
    std::vector<Write> writes;
    std::exception_ptr failure;
  };

  auto take_work(const CollectionPtr& collection, Clock::duration comparing_time) {
    return [collection, comparing_time, copies = std::move(copies_)](Link& link) {
      Result result;
      for (const auto& [report, on_conflict] : copies)
        result.writes.push_back({&report, on_conflict});
      try {
        collection->layout->write(link, *collection, result.writes, comparing_time);
      } catch (...) {
        result.failure = std::current_exception();
      }
      return result;
    };
  }

  /// Returns its failure, if it had one.
  std::exception_ptr settle(Result result) const {
    for (std::size_t i = 0; i < size(); ++i)
      originals_[i]->outcome = std::move(result.writes[i].outcome);
    return result.failure;
  }

private:
  std::vector<Write*> originals_;
  std::vector<std::pair<Report, OnConflict>> copies_;
};

}  // namespace

void write_in_halves(Link& link, const CollectionPtr& collection, std::span<Write> writes,
                     Clock::duration comparing_time) {
  std::array<Half, 2> halves;
  for (auto& write : writes) {
    if (write.outcome) continue;
    const auto node = collection->layout->shape().spelling_of(write.report->node);
    halves.at(std::hash<std::string>{}(node) % 2).add(write);
  }
  auto& [own, other] = halves;
  auto call =
      std::min(own.size(), other.size()) < fewest_in_half
          ? std::nullopt
          : SideCall<Half::Result>::try_start(link, other.take_work(collection, comparing_time));
  if (!call) {
    collection->layout->write(link, *collection, writes, comparing_time);
    return;
  }
  // The other half is waited for even after an error, or a resend could race with it.
  const auto own_failure = own.settle(own.take_work(collection, comparing_time)(link));
  const auto other_failure = other.settle(call->get(link.job()));
  if (own_failure || other_failure)
    std::rethrow_exception(own_failure ? own_failure : other_failure);
}

}  // namespace riffle::store
