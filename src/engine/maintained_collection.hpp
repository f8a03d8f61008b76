#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "riffle/base/failure.hpp"
#include "riffle/engine/summary_view.hpp"
#include "riffle/store/catalog/survey.hpp"
#include "riffle/store/maintain/maintainer.hpp"

namespace riffle::engine {

/// When background work that has failed is to be tried again, and whether it keeps failing.
class Retries {
public:
  static constexpr Duration wait_after_error = std::chrono::seconds{1};

  bool is_due() const { return Clock::now() >= next_attempt_; }
  /// Unless the error `counts`, it only delays the next attempt.
  void note_failure(const Error& error, bool counts);
  /// Returns whether nothing has failed for so long that any earlier failure is over.
  bool note_success();
  const std::optional<Failure>& failure() const { return record_.failure(); }

private:
  FailureRecord record_;
  Clock::time_point next_attempt_;
};

/// Whether two lookups have found the same collection, with the same companion.
bool have_same_summaries(const store::Collection& one, const store::Collection& other);

/// What the maintenance thread keeps for one collection. While the server has the lease, this runs
/// the collection's `Maintainer`, and replaces it after an error, which holds up no other
/// collection.
class MaintainedCollection {
public:
  struct Tools {
    store::Link& link;
    store::Lease& lease;
    store::Catalog& catalog;
    Duration delete_delay;
  };

  MaintainedCollection(store::Survey::Found found, Duration allowed_lag);

  const std::string& name() const { return found_.collection->name(); }
  bson::View companion_identity() const { return found_.companion_identity; }
  /// Null if the collection has no summaries.
  const std::shared_ptr<SummaryView>& view() const { return view_; }
  const std::optional<Failure>& failure() const { return retries_.failure(); }
  /// For a server that is not the maintainer, and so cannot tell whether it would fail again.
  void forget_old_failure() { retries_.note_success(); }
  /// Takes what a later survey has found, unless the name has passed to another collection.
  bool try_update(const store::Survey::Found& found);

  bool is_maintaining() const { return maintainer_.has_value(); }
  void stop_maintaining() { maintainer_.reset(); }
  // These are as in `Maintainer`. The first two return whether there is more to do at once.
  bool follow(const Tools& tools, const store::ChangeBatch* fed);
  bool work(const Tools& tools);
  bool is_due() const;
  void wake();
  /// While it has no maintainer, what was published before still holds.
  std::optional<store::PublishedProgress> to_publish(const store::LeaseRecord& record) const;

private:
  void start_maintaining(const Tools& tools);
  bool attempt(const Tools& tools, const std::function<bool()>& action);
  bool is_as_surveyed(const Tools& tools) const;
  void store_failure(store::Link& link);

  store::Survey::Found found_;
  std::shared_ptr<SummaryView> view_;
  std::optional<store::Maintainer> maintainer_;
  /// Since when the companion has been found to have no state.
  std::optional<Clock::time_point> lacks_state_since_;
  Retries retries_;
  bool is_failure_stored_ = false;
};

}  // namespace riffle::engine
