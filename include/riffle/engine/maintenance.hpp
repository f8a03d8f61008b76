#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "riffle/engine/settings.hpp"
#include "riffle/engine/summary_view.hpp"
#include "riffle/runtime/dedicated_threads.hpp"
#include "riffle/store/catalog/survey.hpp"
#include "riffle/store/store.hpp"

namespace riffle::engine {

/// A server's part in the summaries and the retention by time of all collections. One thread finds
/// the collections that need it. Another follows how far the maintainer has come, and becomes the
/// maintainer when no other is alive. Any thread may use it, except where it says otherwise.
class Maintenance {
public:
  /// By the names of the collections that have summaries.
  using Views = std::map<std::string, std::shared_ptr<SummaryView>>;
  /// Why jobs keep failing, by the names of their collections. One that concerns all has no name.
  using Failures = std::map<std::optional<std::string>, Failure>;
  /// Runs on the reactor, which is then to tell the views of this server's writes, and to pass the
  /// changes of their collections to `add_changes` if this server is the maintainer.
  using OnViews = std::function<void(const Views&, bool is_maintainer)>;

  Maintenance(asio::any_io_executor reactor, store::Store& store, const Settings& settings,
              OnViews on_views)
      : store_(store),
        settings_(settings),
        on_views_(std::move(on_views)),
        threads_(std::move(reactor)) {}

  /// Which of the collection's summaries a request may go by now.
  SummaryTrust trust_in(const store::Collection& collection);
  /// Of a collection that has summaries.
  SummaryState state_of(store::Link& link, const store::Collection& collection);
  Views views() const;
  Failures failures() const;

  /// Keeps the batch for the collection's maintainer. If too much is waiting, all is dropped, and
  /// the maintainers read it for themselves.
  void add_changes(store::ChangeBatch batch);
  /// A `delete` may have left days stale without changing any report, which no stream shows.
  void note_delete(const std::string& collection);
  /// A collection may have come to need a maintainer.
  void survey_soon() { is_survey_wanted_ = true; }

  // These are for the reactor's thread.
  /// Starts the threads, or with `is_stopping` stops them.
  void sweep(bool is_stopping);
  bool is_idle() const { return threads_.count() == 0; }

private:
  class Loop;

  [[noreturn]] void run_surveys(JobContext& job);
  void run_loop(JobContext& job, const runtime::DedicatedThreads::Deliver& deliver);
  void replace_failures(Failures& known, Failures found);
  std::shared_ptr<SummaryView> view_of(const store::Collection& collection);

  store::Store& store_;
  const Settings& settings_;
  OnViews on_views_;
  std::atomic<bool> is_survey_wanted_ = false;

  mutable std::mutex mutex_;
  Views views_;
  Failures failures_;
  Failures survey_failures_;
  /// The last survey, until the other thread has taken it.
  std::optional<std::vector<store::Survey::Found>> surveyed_;
  std::map<std::string, store::ChangeBatch> fed_;
  std::size_t fed_changes_ = 0;
  std::set<std::string> with_deletes_;

  runtime::DedicatedThreads threads_;
  std::unique_ptr<runtime::DedicatedThreads::Handle> survey_thread_;
  std::unique_ptr<runtime::DedicatedThreads::Handle> loop_thread_;
};

}  // namespace riffle::engine
