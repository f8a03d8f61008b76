#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <unordered_set>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "riffle/engine/put.hpp"
#include "riffle/store/storage/storage.hpp"

namespace riffle::engine {

/// Puts that are stored together.
struct Commit {
  std::vector<std::shared_ptr<Put>> puts;
  /// One for each of their reports, in order.
  std::vector<store::Write> writes;
  /// If the commit is split: the writes of half of the nodes, which a second worker stores.
  std::vector<store::Write> second_half;
  Deadline deadline;
  /// It is what an earlier commit left of one sender's puts.
  bool is_remainder = false;
};

/// Decides which of one collection's puts are committed together, and when. It does no I/O.
///
/// Whatever gathers while commits are under way becomes the next one. A sender is in one commit at
/// a time, which keeps its order. A commit may come back with writes that it had no time for. Those
/// become a commit for each sender, which holds up no other.
///
/// Holders take turns, of about a thousand reports each, so the puts of one never wait for all that
/// another has sent before them.
///
/// Work is divided only here, and only into parts that are worth a command: between senders by
/// `take_commit`, and where that leaves workers idle, between nodes by `split`.
class Batcher {
public:
  /// A commit costs MongoDB as much as hundreds of reports do. So while fewer puts than this wait,
  /// only `small_commits_at_once` may be under way.
  static constexpr std::size_t puts_worth_a_commit = 300;
  static constexpr std::size_t small_commits_at_once = 2;

  explicit Batcher(std::size_t commits_at_once) : commits_at_once_(commits_at_once) {}

  /// Whether a commit costs as much as thousands of reports. If so, only a full one may start
  /// beside another.
  bool has_costly_commits() const { return has_costly_commits_; }
  void set_costly_commits(bool are_costly) { has_costly_commits_ = are_costly; }

  /// The next costly commit waits until so many more puts have come, or as many are waiting as a
  /// commit has room for, or `resume`.
  void pause_for(std::size_t puts) { awaited_puts_ = waiting_.size() + puts; }
  void resume() { awaited_puts_ = 0; }

  /// Returns whether enough puts have gathered to start a commit without reading on.
  bool add(std::shared_ptr<Put> put);

  /// The next commit to start, if one may. It must come back through `finish`.
  std::optional<Commit> take_commit();

  /// Moves the writes of half of the nodes to `second_half`, if each half is worth a command, and
  /// the order between nodes does not matter.
  void split(Commit& commit) const;

  /// Gives the puts their outcomes. `failure` is what cut the commit short, if anything did.
  void finish(Commit commit, const std::optional<Error>& failure);

  /// Lets go of the waiting puts that nobody wants any more.
  void drop_abandoned();

  bool is_idle() const { return waiting_.empty() && committing_.empty(); }

private:
  std::size_t commits_allowed() const;
  Commit gather();

  std::size_t commits_at_once_;
  bool has_costly_commits_ = false;
  std::size_t awaited_puts_ = 0;
  /// By their turns, and within one in the order of their arrival.
  std::multimap<std::uint64_t, std::shared_ptr<Put>> waiting_;
  /// The latest turn that has begun.
  std::uint64_t turn_ = 0;
  /// Where each holder's next put begins, counted in reports. It is forgotten when none waits.
  boost::unordered_flat_map<Holder, std::uint64_t> next_report_;
  std::list<Commit> remainders_;
  /// The senders with a put in a commit.
  std::unordered_set<std::uint64_t> committing_;
  // Under way, without remainders.
  std::size_t commits_ = 0;
  std::size_t committing_puts_ = 0;
};

}  // namespace riffle::engine
