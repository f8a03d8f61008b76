#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "riffle/model/labels/change.hpp"
#include "riffle/store/catalog/catalog.hpp"
#include "riffle/store/storage/label_log.hpp"

namespace riffle::store {

/// The labels of the database's collections: it keeps them in memory, and changes them. Any thread
/// may use it.
class LabelStore {
public:
  struct Counts {
    std::size_t nodes = 0;
    std::size_t bytes = 0;
  };

  explicit LabelStore(Catalog& catalog) : catalog_(catalog) {}

  // Both of these show every change that was made before `oldest`, and all of this server's.

  /// Null if MongoDB would have to be asked.
  LabelsPtr known(const std::string& name, Clock::time_point oldest);
  LabelsPtr read(Link& link, const Collection& collection, Clock::time_point oldest);

  /// Applies the changes in order, durably, and returns what became of each. The collection gets a
  /// definition if it has none.
  std::vector<LabelOutcome> change(Link& link, const Collection& collection,
                                   std::vector<LabelChange> changes);

  /// Removes all that the nodes have ever had, from MongoDB too. Returns how many had any.
  std::size_t erase(Link& link, const Collection& collection, std::span<const std::string> nodes,
                    bool dry_run);

  /// Makes the next use of the collection read its labels anew.
  void forget(const std::string& name);
  /// Forgets those that have long been unused.
  void sweep();
  Counts counts() const;

private:
  /// What is known of one collection's labels.
  struct Known {
    LabelLog log;
    /// `Listing::identity`, and the shape.
    std::pair<bson::Document, Shape> collection;
    /// The log shows every change that was made before this.
    Clock::time_point read_at;
    /// The name was that collection's no earlier than this.
    Clock::time_point looked_up;
  };

  struct Slot {
    /// One job at a time asks MongoDB, and those that have waited use what it has found.
    std::timed_mutex reading;
    /// One job at a time writes, since they would only make each other try again.
    std::timed_mutex writing;
    // The store's mutex guards these.
    std::shared_ptr<const Known> known;
    Clock::time_point used_at;
  };

  std::shared_ptr<Slot> slot_of(const std::string& name);
  std::shared_ptr<const Known> find(Link& link, const Collection& collection,
                                    Clock::time_point oldest);
  void write(Link& link, const Collection& collection, const std::function<void(LabelLog&)>& work);
  void give_log(Link& link, const Collection& collection);

  Catalog& catalog_;
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Slot>> slots_;
};

}  // namespace riffle::store
