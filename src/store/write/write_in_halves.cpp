#include "riffle/store/write/write_in_halves.hpp"

#include <array>
#include <exception>
#include <unordered_map>

#include "riffle/store/mongo/side_call.hpp"

namespace riffle::store {
namespace {

/// Fewer do not pay for a second command.
constexpr std::size_t fewest_in_half = 32;

using Half = std::vector<Write*>;

/// The nodes are dealt out in turn, since the cost goes by their number.
std::array<Half, 2> halves_of(std::span<Write> writes, const Shape& shape) {
  std::array<Half, 2> halves;
  std::unordered_map<std::string, std::size_t> half_of_node;
  for (auto& write : writes) {
    if (write.outcome) continue;
    const auto next_half = half_of_node.size() % halves.size();
    const auto dealt = half_of_node.try_emplace(shape.spelling_of(write.report->node), next_half);
    halves.at(dealt.first->second).push_back(&write);
  }
  return halves;
}

/// Copies of a half's writes. Some may have their outcomes even after a failure.
struct Attempt {
  explicit Attempt(const Half& half) {
    writes.reserve(half.size());
    for (const auto* write : half) writes.push_back({write->report, write->on_conflict});
  }

  /// A side call must own what it uses.
  void copy_reports() {
    reports.reserve(writes.size());
    for (auto& write : writes) write.report = &reports.emplace_back(*write.report);
  }

  void run(Link& link, const Collection& collection, Clock::duration comparing_time) {
    try {
      collection.storage().write(link, collection, writes, comparing_time);
    } catch (...) {
      failure = std::current_exception();
    }
  }

  void settle(const Half& half) {
    for (std::size_t i = 0; i < half.size(); ++i) half[i]->outcome = std::move(writes[i].outcome);
  }

  std::vector<Write> writes;
  std::vector<Report> reports;
  std::exception_ptr failure;
};

using SideAttempt = SideCall<std::shared_ptr<Attempt>>;

std::optional<SideAttempt> try_start(const Link& link, const CollectionPtr& collection,
                                     const Half& half, Clock::duration comparing_time) {
  auto attempt = std::make_shared<Attempt>(half);
  attempt->copy_reports();
  return SideAttempt::try_start(link, [=](Link& own_link) {
    attempt->run(own_link, *collection, comparing_time);
    return attempt;
  });
}

}  // namespace

void write_in_halves(Link& link, const CollectionPtr& collection, std::span<Write> writes,
                     Clock::duration comparing_time) {
  const auto [own_half, other_half] = halves_of(writes, collection->layout->shape());
  auto call = std::min(own_half.size(), other_half.size()) < fewest_in_half
                  ? std::nullopt
                  : try_start(link, collection, other_half, comparing_time);
  if (!call) {
    collection->storage().write(link, *collection, writes, comparing_time);
    return;
  }
  Attempt own{own_half};
  own.run(link, *collection, comparing_time);
  own.settle(own_half);
  // The other half is waited for even after an error, or a resend could race with it.
  const auto other = call->get(link.job());
  other->settle(other_half);
  if (own.failure || other->failure)
    std::rethrow_exception(own.failure ? own.failure : other->failure);
}

}  // namespace riffle::store
