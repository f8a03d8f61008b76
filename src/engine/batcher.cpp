#include "riffle/engine/batcher.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

#include "riffle/base/limits.hpp"
#include "riffle/base/text.hpp"

namespace riffle::engine {
namespace {

// A commit takes no further put once it has this much.
constexpr std::size_t commit_reports = 4'000;
constexpr std::size_t commit_bytes = 8 * mebibyte;
/// With this much it takes no further sender, however many puts there are.
constexpr std::size_t reports_of_many_senders = 1'000;

/// A holder's turn is not shorter, or every commit would have a few puts of every sender.
constexpr std::uint64_t reports_in_turn = 1'000;

/// A costly commit pays for each node, so halves with different nodes are worth it much sooner.
constexpr std::size_t reports_worth_a_costly_half = 32;

bool is_settled(const store::Write& write) { return write.outcome.has_value(); }

void add_outcomes(Put& put, std::span<store::Write> writes, const std::optional<Error>& failure) {
  for (std::size_t i = 0; i < writes.size(); ++i) {
    auto outcome = writes[i].outcome ? std::move(*writes[i].outcome) : *failure;
    if (auto* receipt = std::get_if<Receipt>(&outcome)) {
      put.receipts.push_back(std::move(*receipt));
    } else {
      put.failures.push_back({put.items[i].index, std::get<Error>(outcome)});
    }
  }
  std::ranges::sort(put.failures, {}, &Put::Failure::index);
}

void settle_put(Put& put, std::span<store::Write> writes, const std::optional<Error>& failure) {
  if (std::ranges::any_of(writes, is_settled)) {
    add_outcomes(put, writes, failure);
  } else {
    put.error = failure;
  }
  put.is_done = true;
}

/// Undoes `Batcher::split`.
void rejoin_halves(Commit& commit) {
  if (commit.second_half.empty()) return;
  auto first_half = std::exchange(commit.writes, {});
  commit.writes.reserve(first_half.size() + commit.second_half.size());
  auto first = first_half.begin();
  auto second = commit.second_half.begin();
  for (const auto& put : commit.puts) {
    for (const auto& item : put->items) {
      auto& next = first != first_half.end() && first->report == &item.report ? first : second;
      commit.writes.push_back(std::move(*next++));
    }
  }
}

void join(Commit& commit, std::shared_ptr<Put> put) {
  commit.deadline = std::max(commit.deadline, put->deadline);
  commit.puts.push_back(std::move(put));
}

}  // namespace

bool Batcher::add(std::shared_ptr<Put> put) {
  if (waiting_.empty()) {
    next_report_.clear();
    turn_ = 0;
  }
  auto& next = next_report_[put->holder];
  const auto first = std::max(next, turn_ * reports_in_turn);
  next = first + put->items.size();
  waiting_.emplace_hint(waiting_.end(), first / reports_in_turn, std::move(put));
  return waiting_.size() % puts_worth_a_commit == 0;
}

std::optional<Commit> Batcher::take_commit() {
  if (!remainders_.empty()) {
    auto remainder = std::move(remainders_.front());
    remainders_.pop_front();
    return remainder;
  }
  if (commits_ >= commits_allowed()) return std::nullopt;
  auto commit = gather();
  if (commit.puts.empty()) return std::nullopt;
  resume();
  ++commits_;
  committing_puts_ += commit.puts.size();
  for (const auto& put : commit.puts) committing_.insert(put->sender);
  return commit;
}

std::size_t Batcher::commits_allowed() const {
  if (has_costly_commits_) {
    if (waiting_.size() >= commit_reports) return commits_at_once_;
    return waiting_.size() < awaited_puts_ ? 0 : 1;
  }
  return waiting_.size() < puts_worth_a_commit ? small_commits_at_once : commits_at_once_;
}

Commit Batcher::gather() {
  // An even part of all the puts, so that some are read or answered while others are stored.
  const auto even_part = (waiting_.size() + committing_puts_) / commits_at_once_;
  const auto part = has_costly_commits_
                        ? commit_reports
                        : std::clamp(even_part, puts_worth_a_commit, reports_of_many_senders);
  Commit commit;
  std::size_t bytes = 0;
  auto next = waiting_.begin();
  while (next != waiting_.end() && commit.writes.size() < commit_reports && bytes < commit_bytes) {
    auto& [turn, put] = *next;
    if (committing_.contains(put->sender)) {
      ++next;
      continue;
    }
    const bool takes_other_senders = commit.writes.size() < part;
    if (!takes_other_senders && put->sender != commit.puts.back()->sender) break;
    if (!put->is_abandoned()) {
      for (const auto& item : put->items) {
        commit.writes.push_back({&item.report, put->on_conflict, put->wanted, put->scope.get()});
      }
      bytes += put->bytes();
      join(commit, std::move(put));
    }
    turn_ = std::max(turn_, turn);
    next = waiting_.erase(next);
  }
  return commit;
}

void Batcher::split(Commit& commit) const {
  const auto least = has_costly_commits_ ? reports_worth_a_costly_half : puts_worth_a_commit;
  if (commit.is_remainder || commit.writes.size() < 2 * least) return;
  // Only a time series has costly commits, and it has no watchers to see the order.
  if (!has_costly_commits_ && !std::ranges::all_of(commit.puts, &Put::are_nodes_independent))
    return;

  // Nodes are dealt out in turn. Their case is ignored, as it is in an ObjectId or a UUID.
  boost::unordered_flat_map<std::string, bool> is_in_second;
  std::vector<bool> moves;
  moves.reserve(commit.writes.size());
  for (const auto& write : commit.writes) {
    const bool turn = is_in_second.size() % 2 == 1;
    moves.push_back(
        is_in_second.try_emplace(to_lower_case(write.report->node), turn).first->second);
  }
  const auto moved = static_cast<std::size_t>(std::ranges::count(moves, true));
  if (std::min(moved, moves.size() - moved) < least) return;

  auto all = std::exchange(commit.writes, {});
  commit.writes.reserve(all.size() - moved);
  commit.second_half.reserve(moved);
  for (std::size_t i = 0; i < all.size(); ++i) {
    (moves[i] ? commit.second_half : commit.writes).push_back(std::move(all[i]));
  }
}

void Batcher::finish(Commit commit, const std::optional<Error>& failure) {
  rejoin_halves(commit);
  if (!commit.is_remainder) {
    --commits_;
    committing_puts_ -= commit.puts.size();
  }
  std::map<std::uint64_t, Commit> remainders;
  std::span rest{commit.writes};
  for (auto& put : commit.puts) {
    const auto writes = rest.first(put->items.size());
    rest = rest.subspan(writes.size());
    committing_.erase(put->sender);
    if (failure || std::ranges::all_of(writes, is_settled)) {
      settle_put(*put, writes, failure);
    } else if (!put->is_abandoned()) {
      auto& remainder = remainders[put->sender];
      std::ranges::move(writes, std::back_inserter(remainder.writes));
      join(remainder, put);
    }
  }
  for (auto& [sender, remainder] : remainders) {
    committing_.insert(sender);
    remainder.is_remainder = true;
    remainders_.push_back(std::move(remainder));
  }
  // Last, since a sender that is told may add its next put at once.
  for (const auto& put : commit.puts) {
    if (put->is_done && put->on_done) put->on_done();
  }
}

void Batcher::drop_abandoned() {
  std::erase_if(waiting_, [](const auto& entry) { return entry.second->is_abandoned(); });
}

}  // namespace riffle::engine
