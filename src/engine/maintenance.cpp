#include "riffle/engine/maintenance.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include "engine/maintained_collection.hpp"
#include "riffle/base/log.hpp"
#include "riffle/base/text.hpp"
#include "riffle/store/summary/companion.hpp"

namespace riffle::engine {
namespace {

using std::chrono::seconds;

constexpr Duration wait_for_survey{100};

/// A restored TTL index must be dropped before MongoDB uses it.
constexpr Duration time_between_surveys = seconds{1};
/// A survey of thousands of collections is made less often.
constexpr int rest_per_survey = 30;
constexpr Duration longest_rest_of_survey = seconds{4};
/// Another server may have defined a collection that nobody asks this one about.
constexpr Duration time_between_empty_surveys = seconds{20};
/// About 30 MiB.
constexpr std::size_t most_fed_changes = 250'000;

}  // namespace

void Maintenance::run_surveys(JobContext& job) {
  store::Survey survey;
  Retries retries;
  for (Clock::time_point next;; job.sleep_for(wait_for_survey)) {
    const auto began = Clock::now();
    if (!store_.database.is_up() || !retries.is_due() ||
        (!is_survey_wanted_.exchange(false) && began < next))
      continue;
    try {
      store::Link link{store_.database, job};
      link.limit_silence(time_between_empty_surveys);
      auto found = survey.take(link, store_.catalog);
      const auto rest = std::clamp<Clock::duration>(rest_per_survey * (Clock::now() - began),
                                                    time_between_surveys, longest_rest_of_survey);
      next = began + (survey.is_empty() ? time_between_empty_surveys : rest);
      retries = {};
      const std::scoped_lock lock{mutex_};
      surveyed_ = std::move(found);
    } catch (const std::exception&) {
      job.checkpoint();
      retries.note_failure(current_error(), store_.database.is_up());
      next = {};
    }
    replace_failures(survey_failures_,
                     retries.failure() ? Failures{{std::nullopt, *retries.failure()}} : Failures{});
  }
}

/// Logs those that are new.
void Maintenance::replace_failures(Failures& known, Failures found) {
  const std::scoped_lock lock{mutex_};
  for (const auto& [name, failure] : found) {
    if (known[name] == failure) continue;
    log::warning("this server cannot maintain the summaries or retention of {}: {}",
                 name ? cite(*name) : "any collection", failure.message);
  }
  known = std::move(found);
}

std::shared_ptr<SummaryView> Maintenance::view_of(const store::Collection& collection) {
  const std::scoped_lock lock{mutex_};
  const auto found = views_.find(collection.name());
  if (found != views_.end() && have_same_summaries(collection, *found->second->collection()))
    return found->second;
  survey_soon();
  return nullptr;
}

SummaryTrust Maintenance::trust_in(const store::Collection& collection) {
  const auto view = collection.policy().summaries ? view_of(collection) : nullptr;
  if (!view || !view->is_trusted(collection)) return SummaryTrust::final_only();
  return SummaryTrust::current_but_for({view, &view->own_writes()}, {view, &view->census()});
}

// Read the list of this server's writes before the due days. A write leaves that list only after
// its day is marked stale, so one of the two will show it.
SummaryState Maintenance::state_of(store::Link& link, const store::Collection& collection) {
  const auto view = view_of(collection);
  const auto stored = store::read_state(link, collection.definition->companion);
  if (!stored || !stored->progress.is_built_for(collection)) return SummaryState::building;
  const bool is_current = view && view->is_trusted(collection) &&
                          !view->has_own_late_writes(*collection.policy().summaries) &&
                          store::count_due_days(link, collection) == 0;
  return is_current ? SummaryState::current : SummaryState::behind;
}

Maintenance::Views Maintenance::views() const {
  const std::scoped_lock lock{mutex_};
  return views_;
}

Maintenance::Failures Maintenance::failures() const {
  const std::scoped_lock lock{mutex_};
  auto all = failures_;
  all.insert(survey_failures_.begin(), survey_failures_.end());
  return all;
}

void Maintenance::add_changes(store::ChangeBatch batch) {
  for (auto& change : batch.changes) change.report.reset();
  const std::scoped_lock lock{mutex_};
  if (fed_changes_ > most_fed_changes) {
    fed_.clear();
    fed_changes_ = 0;
  }
  fed_changes_ += batch.changes.size();
  auto& waiting = fed_[batch.collection->name()];
  if (!waiting.from.empty() && waiting.to == batch.from &&
      waiting.collection->is_same_as(*batch.collection)) {
    waiting.append(std::move(batch));
  } else {
    waiting = std::move(batch);
  }
}

void Maintenance::note_delete(const std::string& collection) {
  const std::scoped_lock lock{mutex_};
  with_deletes_.insert(collection);
}

void Maintenance::sweep(bool is_stopping) try {
  threads_.reap();
  const auto keep_running = [&](auto& thread, runtime::DedicatedThreads::Work work) {
    if (is_stopping) thread.reset();
    if (!is_stopping && !thread)
      thread =
          threads_.start(std::move(work), [&thread](const Error& /*error*/) { thread.reset(); });
  };
  keep_running(survey_thread_,
               [this](JobContext& job, const auto& /*deliver*/) { run_surveys(job); });
  keep_running(loop_thread_,
               [this](JobContext& job, const auto& deliver) { run_loop(job, deliver); });
} catch (const std::system_error& error) {
  log::warning("cannot maintain summaries or retention: {}", error.what());
}

}  // namespace riffle::engine
