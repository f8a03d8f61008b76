#pragma once

#include <functional>
#include <optional>

#include "riffle/model/change.hpp"
#include "riffle/store/changes/change_stream.hpp"
#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// Reads a collection's change stream for where reports were and are. It must not outlive the link
/// or the layout.
class ChangedPlaces {
public:
  using Visit = std::function<void(const Location&, Change::Kind)>;

  /// Opens the stream after a place, or at the present. Throws `history_lost`.
  ChangedPlaces(Link& link, const Collection& collection, const std::optional<ResumeToken>& after);

  /// Visits the places of the next batch of events. Throws `history_lost` if it cannot tell them
  /// all.
  void read(const Visit& visit);

  /// The place after that batch. It may be empty while a stream through `mongos` is new.
  ResumeToken token() const { return stream_.token(); }
  bool has_more() const { return stream_.is_batch_full(); }

private:
  void visit_event(bson::View event, const Visit& visit) const;

  const Layout& layout_;
  ChangeStream stream_;
  bool is_first_batch_ = true;
};

}  // namespace riffle::store
