#pragma once

#include <memory>
#include <optional>

#include "riffle/base/log.hpp"
#include "riffle/store/summary/maintain/build.hpp"
#include "riffle/store/summary/maintain/changed_places.hpp"
#include "riffle/store/summary/maintain/expirer.hpp"

namespace riffle::store {

/// Keeps one collection's summaries right and expires its reports, for as long as it has the lease.
/// After an error it is of no more use, and a new one goes on from the stored progress.
class Maintainer {
public:
  Maintainer(Link& link, const Collection& collection, std::unique_ptr<Lease> lease,
             Progress progress, Duration delete_delay);

  /// Follows the change stream, and does a bounded amount of what is due. `present` is the same
  /// collection as it was last looked up. Returns whether it has more to do at once.
  bool step(const Collection& present);

  const Progress& progress() const { return progress_; }

private:
  bool can_summarise(const Collection& collection);
  Collection with_durable_definition(const Collection& present);
  void take_source(const Collection& collection);
  void start_afresh(const Collection& collection);
  bool follow_changes(const Step& step);
  void mark_changes(const Step& step);

  Link& link_;
  /// The stream reads by its layout.
  const Collection collection_;
  std::unique_ptr<Lease> lease_;
  Progress progress_;
  DayWrites writes_;
  std::optional<ChangedPlaces> changes_;
  Build build_;
  Expirer expirer_;
  bool lacks_pre_images_ = false;
  log::Throttle log_;
};

}  // namespace riffle::store
