#include "riffle/engine/put/batcher.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "riffle/base/limits.hpp"

namespace riffle::engine {
namespace {

// A commit takes no further put once it has this much.
constexpr std::size_t commit_reports = 4'000;
constexpr std::size_t commit_bytes = 8 * mebibyte;
/// With this much it takes no further source, however many puts there are.
constexpr std::size_t reports_of_many_sources = 1'000;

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
  if (put.on_done) put.on_done();
}

void join(Commit& commit, std::shared_ptr<Put> put) {
  commit.deadline = std::max(commit.deadline, put->deadline);
  commit.puts.push_back(std::move(put));
}

}  // namespace

bool Batcher::add(std::shared_ptr<Put> put) {
  waiting_.push_back(std::move(put));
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
  for (const auto& put : commit.puts) committing_.insert(put->source);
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
                        : std::clamp(even_part, puts_worth_a_commit, reports_of_many_sources);
  Commit commit;
  std::size_t bytes = 0;
  auto next = waiting_.begin();
  while (next != waiting_.end() && commit.writes.size() < commit_reports && bytes < commit_bytes) {
    auto& put = *next;
    if (committing_.contains(put->source)) {
      ++next;
      continue;
    }
    const bool takes_other_sources = commit.writes.size() < part;
    if (!takes_other_sources && put->source != commit.puts.back()->source) break;
    if (!put->is_abandoned()) {
      for (const auto& item : put->items) {
        commit.writes.push_back({&item.report, put->on_conflict, put->wanted});
      }
      bytes += put->bytes();
      join(commit, std::move(put));
    }
    next = waiting_.erase(next);
  }
  return commit;
}

void Batcher::finish(Commit commit, const std::optional<Error>& failure) {
  if (!commit.is_remainder) {
    --commits_;
    committing_puts_ -= commit.puts.size();
  }
  std::map<std::uint64_t, Commit> remainders;
  std::span rest{commit.writes};
  for (auto& put : commit.puts) {
    const auto writes = rest.first(put->items.size());
    rest = rest.subspan(writes.size());
    committing_.erase(put->source);
    if (failure || std::ranges::all_of(writes, is_settled)) {
      settle_put(*put, writes, failure);
    } else if (!put->is_abandoned()) {
      auto& remainder = remainders[put->source];
      std::ranges::move(writes, std::back_inserter(remainder.writes));
      join(remainder, std::move(put));
    }
  }
  for (auto& [source, remainder] : remainders) {
    committing_.insert(source);
    remainder.is_remainder = true;
    remainders_.push_back(std::move(remainder));
  }
}

void Batcher::drop_abandoned() {
  waiting_.remove_if([](const auto& put) { return put->is_abandoned(); });
}

}  // namespace riffle::engine
