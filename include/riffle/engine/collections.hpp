#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "riffle/engine/committer.hpp"
#include "riffle/engine/fleet/view.hpp"
#include "riffle/engine/summary_view.hpp"
#include "riffle/runtime/event.hpp"

namespace riffle::engine {

/// All that a server keeps of one collection while it is in use. It is for the reactor's thread.
struct OpenCollection {
  explicit OpenCollection(std::string given) : name(std::move(given)) {}

  const std::string name;
  /// What the views go by. Null until one of them has looked the collection up. When the name
  /// passes to another collection or layout, the `Feed` replaces it and empties the views.
  store::CollectionPtr definition;

  std::optional<PutQueue> puts;

  // The views: whatever remembers something of its reports.
  FleetView fleet;
  struct {
    std::size_t count = 0;
    /// Notified when the change log may have gained reports, or the feed will bring no more.
    runtime::Broadcast changed;
  } watchers;
  /// Null if it has no summaries.
  std::shared_ptr<SummaryView> summaries;

  /// Its place in the database's change stream.
  struct {
    // Which views it is to be followed for.
    bool is_for_table = false;
    bool is_for_watchers = false;
    bool is_for_maintainer = false;
    /// What the stream carries of it now. Absent if it is not in the stream.
    std::optional<store::StreamDetail> detail;
    /// Everything after this is still to come. Empty until the stream has found the present.
    store::ResumeToken position;
    /// The stream is behind, and busy with other collections.
    bool is_held_up = false;
  } stream;

  bool is_in_use() const {
    return (puts && !puts->may_be_destroyed()) || fleet.table || fleet.overflow ||
           watchers.count > 0 || summaries || stream.detail;
  }
};

/// The collections in use, by name.
class Collections {
public:
  /// It stays for as long as it is in use, or anyone holds it.
  const std::shared_ptr<OpenCollection>& open(const std::string& name) {
    auto& collection = by_name_[name];
    if (!collection) collection = std::make_shared<OpenCollection>(name);
    return collection;
  }

  void visit(auto visit_one) const {
    for (const auto& [name, collection] : by_name_) visit_one(*collection);
  }

  void sweep() {
    visit([](OpenCollection& collection) {
      if (collection.puts) collection.puts->drop_abandoned();
    });
    std::erase_if(by_name_, [](const auto& named) {
      return named.second.use_count() == 1 && !named.second->is_in_use();
    });
  }

private:
  std::map<std::string, std::shared_ptr<OpenCollection>> by_name_;
};

}  // namespace riffle::engine
