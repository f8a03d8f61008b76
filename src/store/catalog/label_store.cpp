#include "riffle/store/catalog/label_store.hpp"

#include <algorithm>

#include <boost/scope/scope_exit.hpp>
#include <fmt/core.h>

#include "riffle/store/catalog/leftovers.hpp"
#include "riffle/store/definitions.hpp"
#include "riffle/store/summary/companion.hpp"

namespace riffle::store {
namespace {

constexpr Duration labels_kept_unused = std::chrono::hours{1};

std::unique_lock<std::timed_mutex> lock_for(JobContext& job, std::timed_mutex& mutex) {
  constexpr Duration wait_between_checkpoints{20};
  std::unique_lock lock{mutex, std::defer_lock};
  while (!lock.try_lock_for(wait_between_checkpoints)) job.checkpoint();
  return lock;
}

/// Applies some changes to a log, a node at a time.
class LabelWriter {
public:
  LabelWriter(const Layout& layout, std::vector<LabelChange> changes)
      : changes_(std::move(changes)), outcomes_(changes_.size(), false) {
    for (auto& change : changes_) {
      change.node = layout.shape().spelling_of(change.node);
      if (layout.sort_key(change.node)) {
        by_node_.push_back(&change);
      } else {
        outcome_of(change) = bad_field(
            "node", fmt::format("is {}, which this collection cannot have", cite(change.node)));
      }
    }
    std::ranges::sort(by_node_, {}, [](const auto* each) {
      return std::pair{std::string_view{each->node}, each};
    });
  }

  void write_to(Link& link, LabelLog& log) {
    bool is_durable = false;
    for (std::span rest{by_node_}; !rest.empty();) {
      const auto [entries, taken, erases] = apply_some(*log.table(), rest, link.job());
      if (entries.size() > 0 && !log.try_append(link, entries, erases)) continue;
      is_durable |= entries.size() > 0;
      rest = rest.subspan(taken);
    }
    // What it has found stored already may be a write whose answer was lost.
    if (!is_durable) log.await_durable(link);
  }

  std::vector<LabelOutcome> outcomes() && { return std::move(outcomes_); }

private:
  LabelOutcome& outcome_of(const LabelChange& change) {
    return outcomes_[&change - changes_.data()];
  }

  /// What goes into one document of the log.
  struct Applied {
    LabelTable::Entries entries;
    std::size_t changes = 0;
    bool erases = false;
  };

  Applied apply_some(const LabelTable& table, std::span<const LabelChange* const> changes,
                     JobContext& job) {
    Applied applied;
    auto& entries = applied.entries;
    job.checkpoint();
    LabelTable::Finder finder{&table};
    std::string bytes;
    auto next = changes.begin();
    while (next != changes.end() && entries.bytes() < LabelLog::usual_entry_bytes) {
      const auto& node = (*next)->node;
      const auto is_other = [&node](const LabelChange* change) { return change->node != node; };
      const std::span own{next, std::find_if(next, changes.end(), is_other)};
      auto changed = apply_changes(finder.find(node), own, job);
      for (auto& outcome : changed.outcomes) outcome_of(**next++) = std::move(outcome);
      if (!changed.is_changed) continue;
      applied.erases |= changed.has_erased;
      NodeLabels::encode(bytes.erase(), changed.labels);
      entries.add({table.key_of(node), node, NodeLabels{bytes}});
    }
    applied.changes = next - changes.begin();
    return applied;
  }

  std::vector<LabelChange> changes_;
  /// Those of one node are in the order in which they were given.
  std::vector<const LabelChange*> by_node_;
  std::vector<LabelOutcome> outcomes_;
};

}  // namespace

std::shared_ptr<LabelStore::Slot> LabelStore::slot_of(const std::string& name) {
  const std::scoped_lock lock{mutex_};
  auto& slot = slots_[name];
  if (!slot) slot = std::make_shared<Slot>();
  slot->used_at = Clock::now();
  return slot;
}

LabelsPtr LabelStore::known(const std::string& name, Clock::time_point oldest) {
  const std::scoped_lock lock{mutex_};
  const auto slot = slots_.find(name);
  const auto* known = slot == slots_.end() ? nullptr : slot->second->known.get();
  if (known == nullptr || std::min(known->read_at, known->looked_up) < oldest) return nullptr;
  return known->log.table();
}

LabelsPtr LabelStore::read(Link& link, const Collection& collection, Clock::time_point oldest) {
  return find(link, collection, oldest)->log.table();
}

std::shared_ptr<const LabelStore::Known> LabelStore::find(Link& link, const Collection& collection,
                                                          Clock::time_point oldest) {
  const auto slot = slot_of(collection.name());
  const auto turn = lock_for(link.job(), slot->reading);
  std::unique_lock lock{mutex_};
  auto former = slot->known;
  lock.unlock();

  const std::pair identity{collection.listing.identity, collection.layout->shape()};
  if (former && former->collection != identity) former.reset();
  auto name = collection.definition ? collection.definition->labels : "";
  // A lookup that was under way at the first `label` does not know of the log.
  if (former && name.empty() && former->read_at > collection.looked_up) name = former->log.name();
  if (former && former->log.name() != name) former.reset();
  auto known = former ? *former
                      : Known{{name, collection.layout},
                              identity,
                              name.empty() ? collection.looked_up : Clock::time_point::min()};
  known.looked_up = collection.looked_up;
  if (name.empty()) known.read_at = std::max(known.read_at, collection.looked_up);
  if (known.read_at < oldest) {
    known.read_at = Clock::now();
    const auto definition = name.empty() ? read_definition(link, collection.listing) : std::nullopt;
    if (definition) known.log = {definition->labels, collection.layout};
    known.log.catch_up(link);
  }
  lock.lock();
  return slot->known = std::make_shared<const Known>(std::move(known));
}

/// The work gets a copy of the log, so that readers need not wait for its writes.
void LabelStore::write(Link& link, const Collection& collection,
                       const std::function<void(LabelLog&)>& work) {
  const auto slot = slot_of(collection.name());
  const auto turn = lock_for(link.job(), slot->writing);
  auto known = *find(link, collection, Clock::now());
  // Also after an error, by which time some of it may be written.
  const boost::scope::scope_exit publish{[&] {
    const std::scoped_lock reading{slot->reading};
    const std::scoped_lock lock{mutex_};
    if (std::uncaught_exceptions() > 0) known.read_at = Clock::time_point::min();
    slot->known = std::make_shared<const Known>(std::move(known));
  }};
  work(known.log);
}

/// Makes sure that the collection's definition names a log.
void LabelStore::give_log(Link& link, const Collection& collection) {
  if (collection.definition && !collection.definition->labels.empty()) return;
  collection.check_writable();
  const auto& listing = collection.listing;
  const boost::scope::scope_exit distrust{[&] { catalog_.distrust(listing.name); }};
  while (true) {
    auto current = read_definition(link, listing);
    if (!current)
      current = adopt_definition(link, listing, collection.layout->shape(), collection.definition);
    auto changed = *current;
    changed.labels = std::string{label_log_prefix} + unique_name();
    if (!current->labels.empty() || replace_definition(link, listing, *current, changed)) return;
  }
}

std::vector<LabelOutcome> LabelStore::change(Link& link, const Collection& collection,
                                             std::vector<LabelChange> changes) {
  collection.layout->check_node_given(true);
  give_log(link, collection);
  LabelWriter writer{*collection.layout, std::move(changes)};
  write(link, collection, [&](LabelLog& log) {
    if (log.name().empty()) throw StaleCollection{"the collection has just been undefined"};
    writer.write_to(link, log);
    log.compact(link);
  });
  return std::move(writer).outcomes();
}

std::size_t LabelStore::erase(Link& link, const Collection& collection,
                              std::span<const std::string> nodes, bool dry_run) {
  LabelTable::Entries removals;
  write(link, collection, [&](LabelLog& log) {
    for (const auto& node : nodes) {
      if (!log.table()->find(node).empty()) removals.add({log.table()->key_of(node), node});
    }
    if (dry_run) return;
    while (removals.size() > 0 && !log.try_append(link, removals, true)) link.job().checkpoint();
    log.compact(link);
  });
  return removals.size();
}

void LabelStore::forget(const std::string& name) {
  const std::scoped_lock lock{mutex_};
  slots_.erase(name);
}

void LabelStore::sweep() {
  const std::scoped_lock lock{mutex_};
  std::erase_if(slots_, [now = Clock::now()](const auto& named) {
    return named.second.use_count() == 1 && now - named.second->used_at > labels_kept_unused;
  });
}

LabelStore::Counts LabelStore::counts() const {
  const std::scoped_lock lock{mutex_};
  Counts counts;
  for (const auto& [name, slot] : slots_) {
    if (!slot->known) continue;
    counts.nodes += slot->known->log.table()->size();
    counts.bytes += slot->known->log.table()->bytes();
  }
  return counts;
}

}  // namespace riffle::store
