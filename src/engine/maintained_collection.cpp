#include "engine/maintained_collection.hpp"

#include <utility>

#include "riffle/base/log.hpp"
#include "riffle/base/text.hpp"
#include "riffle/store/summary/companion.hpp"

namespace riffle::engine {
namespace {

/// After an error that will not pass by itself.
constexpr Duration wait_after_refusal = std::chrono::seconds{30};
/// Long enough for a maintainer to come to the work that failed.
constexpr Duration time_to_recover = std::chrono::seconds{5};

}  // namespace

void Retries::note_failure(const Error& error, bool counts) {
  if (counts) record_.note(error);
  log::write(log::Level::debug, fmt::format("maintenance has failed: {}", error.what()));
  // A command that runs out of time has held up the other collections meanwhile.
  const bool may_pass_soon = error.retry() && (error.code() != Code::timeout || !failure());
  next_attempt_ = Clock::now() + (may_pass_soon ? wait_after_error : wait_after_refusal);
}

bool Retries::note_success() {
  if (Clock::now() < next_attempt_ + time_to_recover) return false;
  record_.clear();
  return true;
}

bool have_same_summaries(const store::Collection& one, const store::Collection& other) {
  return one.is_same_as(other) && one.definition && other.definition &&
         one.definition->companion == other.definition->companion;
}

MaintainedCollection::MaintainedCollection(store::Survey::Found found, Duration allowed_lag)
    : found_(std::move(found)) {
  const auto& policy = found_.collection->policy();
  if (policy.summaries) view_ = std::make_shared<SummaryView>(found_.collection, allowed_lag);
  if (!policy.awaits_confirm) return;
  log::warning(
      "nothing expires in {} until a define has confirm:true, since its definition was left over "
      "from an earlier collection",
      cite(name()));
}

bool MaintainedCollection::try_update(const store::Survey::Found& found) {
  if (!have_same_summaries(*found.collection, *found_.collection)) return false;
  if (found.companion_identity != found_.companion_identity) stop_maintaining();
  if (found.collection != found_.collection) wake();
  found_ = found;
  return true;
}

bool MaintainedCollection::follow(const Tools& tools, const store::ChangeBatch* fed) {
  if (!retries_.is_due()) return false;
  return attempt(tools, [&] {
    if (!maintainer_) start_maintaining(tools);
    if (!maintainer_) return false;
    maintainer_->follow(fed);
    if (retries_.note_success() && is_failure_stored_) store_failure(tools.link);
    return maintainer_->is_catching_up();
  });
}

bool MaintainedCollection::work(const Tools& tools) {
  return attempt(tools, [this] { return maintainer_->work(*found_.collection); });
}

bool MaintainedCollection::is_due() const {
  return maintainer_ && maintainer_->is_due() && !maintainer_->is_catching_up();
}

void MaintainedCollection::wake() {
  if (maintainer_) maintainer_->wake();
}

std::optional<store::PublishedProgress> MaintainedCollection::to_publish(
    const store::LeaseRecord& record) const {
  if (!view_ || lacks_state_since_) return std::nullopt;
  if (maintainer_) return maintainer_->to_publish();
  const auto* earlier = record.published_for(companion_identity());
  return earlier != nullptr ? std::optional{*earlier} : std::nullopt;
}

void MaintainedCollection::start_maintaining(const Tools& tools) {
  const auto& companion = found_.collection->definition->companion;
  auto state = store::read_state(tools.link, companion);
  if (!state) {
    // Not at once, since a `define` or a restore may be about to write it.
    if (!lacks_state_since_) lacks_state_since_ = Clock::now();
    if (Clock::now() - *lacks_state_since_ > store::lease_time)
      store::create_companion(tools.link, companion);
    return;
  }
  lacks_state_since_.reset();
  if (companion_identity().empty()) return;
  // After the read, or a server that has lost the lease could go on from its successor's state.
  tools.lease.renew();
  tools.lease.record().bring_up_to_date(*state, companion_identity());
  state->progress.companion = found_.companion_identity;
  is_failure_stored_ = state->failure.has_value();
  maintainer_.emplace(tools.link, tools.lease, *found_.collection, std::move(*state),
                      tools.delete_delay);
}

bool MaintainedCollection::attempt(const Tools& tools, const std::function<bool()>& action) try {
  return action();
} catch (const std::exception&) {
  const auto error = current_error();
  stop_maintaining();
  // This throws if the trouble is not the collection's own.
  tools.lease.renew();
  retries_.note_failure(error, is_as_surveyed(tools));
  if (failure()) store_failure(tools.link);
  return false;
}

/// A collection that has just been dropped or changed has not failed. The next survey finds that.
bool MaintainedCollection::is_as_surveyed(const Tools& tools) const try {
  return have_same_summaries(*tools.catalog.look_up(tools.link, name()), *found_.collection);
} catch (const Error& error) {
  return error.code() != Code::no_collection;
}

/// For `riffle doctor`. It can be done without.
void MaintainedCollection::store_failure(store::Link& link) try {
  store::store_failure(link, found_.collection->definition->companion, failure());
  is_failure_stored_ = failure().has_value();
} catch (const Error& error) {
  log::write(log::Level::debug,
             fmt::format("the state of {} is left as it is: {}", cite(name()), error.what()));
}

}  // namespace riffle::engine
