// The routes for metrics, health and readiness.
#include <cstdint>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include "riffle/api/http/routes.hpp"
#include "riffle/api/limit_table.hpp"
#include "riffle/base/time.hpp"
#include "riffle/engine/counters.hpp"
#include "riffle/store/definitions.hpp"
#include "riffle/store/mongo/database.hpp"

namespace riffle::api::http {

namespace {

/// Writes Prometheus's text format. Label values come from riffle's own tables, never from a
/// client, so they are bounded and need no escaping.
class Exposition {
public:
  /// Begins a family; `riffle_` is put before its name. Samples belong to the last one begun.
  Exposition& counter(std::string_view name, std::string_view help) {
    return begin("counter", name, help);
  }
  Exposition& gauge(std::string_view name, std::string_view help) {
    return begin("gauge", name, help);
  }
  Exposition& histogram(std::string_view name, std::string_view help) {
    return begin("histogram", name, help);
  }

  Exposition& sample(std::uint64_t value, std::string_view labels = {}) {
    line("", labels, value);
    return *this;
  }

  /// In seconds.
  void sample(Duration value) { line("", "", std::chrono::duration<double>{value}.count()); }

  /// Values are divided by `per_unit`.
  void sample(const engine::Histogram& values, double per_unit, std::string_view labels = {}) {
    const auto up_to = [labels](auto end) {
      return fmt::format(R"({}{}le="{}")", labels, labels.empty() ? "" : ",", end);
    };
    std::uint64_t seen = 0;
    for (std::size_t bucket = 0; bucket + 1 < engine::Histogram::bucket_count; ++bucket) {
      seen += values.buckets().at(bucket);
      line("_bucket", up_to(static_cast<double>(engine::Histogram::end_of(bucket)) / per_unit),
           seen);
    }
    line("_bucket", up_to("+Inf"), values.count());
    line("_sum", labels, static_cast<double>(values.sum()) / per_unit);
    line("_count", labels, values.count());
  }

  std::string text() && { return std::move(text_); }

private:
  Exposition& begin(std::string_view type, std::string_view name, std::string_view help) {
    family_ = fmt::format("riffle_{}", name);
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", family_, help, type);
    return *this;
  }

  template <class Value>
  void line(std::string_view suffix, std::string_view labels, Value value) {
    const auto braced = labels.empty() ? "" : fmt::format("{{{}}}", labels);
    text_ += fmt::format("{}{}{} {}\n", family_, suffix, braced, value);
  }

  std::string family_;
  std::string text_;
};

using engine::Counters;
using engine::CursorTable;

constexpr double microseconds_per_second = 1e6;
constexpr Duration readiness_timeout = std::chrono::seconds{1};

std::string label(std::string_view name, std::string_view value) {
  return fmt::format(R"({}="{}")", name, value);
}

/// A count is shown from zero, so that its first rise is seen as one.
std::uint64_t count_in(const auto& counts, const auto& key) {
  const auto found = counts.find(key);
  return found == counts.end() ? 0 : found->second;
}

void expose_server(Exposition& out, const Service& service) {
  const auto uptime = Clock::now() - service.engine.counters.started;
  out.gauge("build_info", "The version and the reactor's backend.")
      .sample(1, label("version", version()) + ',' + label("io", io_backend()));
  out.gauge("uptime_seconds", "Time since the server started.")
      .sample(std::chrono::floor<std::chrono::seconds>(uptime).count());
  out.gauge("mongo_up", "Whether MongoDB has a primary that can be reached.")
      .sample(service.engine.store.database.is_up() ? 1 : 0);
}

void expose_requests(Exposition& out, const Counters& counters) {
  out.histogram("request_duration_seconds", "Time to answer a request.");
  for (const auto& [name, op] : counters.ops) {
    out.sample(op.microseconds, microseconds_per_second, label("op", name));
  }
  out.counter("request_errors_total", "Requests that failed, by op.");
  for (const auto& [name, op] : counters.ops) out.sample(op.errors, label("op", name));
  out.counter("errors_total", "Requests that failed, by error code.");
  for (int number = 0; number <= static_cast<int>(Code::unavailable); ++number) {
    const auto code = static_cast<Code>(number);
    out.sample(count_in(counters.errors, code), label("code", name_of(code)));
  }
  out.counter("refusals_total", "Requests, reports and connections that a limit refused.");
  for (const auto& entry : limit_table) {
    if (std::holds_alternative<Duration Limits::*>(entry.member)) continue;
    out.sample(count_in(counters.refusals, entry.name), label("limit", entry.name));
  }
  out.counter("quota_refusals_total", "Requests and connections that a token's quota refused.");
  for (const auto quota : quota_names.words)
    out.sample(count_in(counters.quota_refusals, quota), label("quota", quota));
}

void expose_connections(Exposition& out, const Counters& counters) {
  out.gauge("connections", "Open connections.").sample(counters.open_connections);
  out.counter("connections_accepted_total", "Connections that were let in.")
      .sample(counters.accepted_connections);
  out.counter("connections_stalled_total", "Connections closed because their peer stalled.")
      .sample(counters.stalled_connections);
}

void expose_queues(Exposition& out, const Service& service) {
  const auto load = service.engine.workers.load();
  out.gauge("workers", "Threads that call MongoDB.").sample(load.workers);
  out.gauge("workers_busy", "Workers that have a job.").sample(load.busy);
  out.gauge("queued_jobs", "Jobs that wait for a worker.").sample(load.queued);
  out.gauge("queued_bytes", "Unread input, unsent replies and uncommitted puts.")
      .sample(service.input_memory.used(), label("queue", "input"))
      .sample(service.output_memory.used(), label("queue", "output"))
      .sample(service.engine.write_memory.used(), label("queue", "write"));
  out.histogram("commit_batch_reports", "Reports in one commit.")
      .sample(service.engine.committer.commit_sizes(), 1);
}

void expose_cursors(Exposition& out, const CursorTable::Counts& cursors) {
  out.gauge("cursors", "Open cursors.").sample(cursors.open);
  out.gauge("cursor_bytes", "Memory that cursors hold.").sample(cursors.bytes);
  out.counter("cursors_evicted_total", "Cursors dropped to make room.").sample(cursors.evicted);
  out.counter("cursors_expired_total", "Cursors dropped for being idle.").sample(cursors.expired);
}

void expose_live(Exposition& out, const Service& service) {
  const auto cache = service.engine.fleet.counts();
  out.counter("cache_hits_total", "Listed nodes and prefixes that were in memory.")
      .sample(cache.hits);
  out.counter("cache_misses_total", "Listed nodes and prefixes that had to be read.")
      .sample(cache.misses);
  out.gauge("cache_entries", "Nodes in memory.").sample(cache.entries);
  out.gauge("cache_bytes", "Memory that those hold.").sample(cache.bytes);
  const auto labels = service.engine.store.labels.counts();
  out.gauge("labelled_nodes", "Nodes whose labels are in memory.").sample(labels.nodes);
  out.gauge("label_bytes", "Memory that those labels hold.").sample(labels.bytes);
  out.gauge("watchers", "Watches under way.").sample(service.engine.watchers.places.used());
  out.gauge("change_streams", "Collections in the change stream, by what they feed.")
      .sample(service.engine.feed.load().for_tables, label("feeds", "cache"))
      .sample(service.engine.feed.load().for_watchers, label("feeds", "watch"));
}

// No collection is named, since whoever may scrape need not be allowed to know of it.
void expose_summaries(Exposition& out, const Service& service) {
  std::map<std::string_view, std::uint64_t> by_state;
  std::int64_t maintained = 0;
  std::int64_t rows_built = 0;
  std::int64_t due_days = 0;
  Duration lag{0};
  for (const auto& [collection, view] : service.engine.maintenance.views()) {
    const auto status = view->status();
    ++by_state[engine::summary_state_names[status.state]];
    if (status.is_maintainer) ++maintained;
    rows_built += status.rows_built.value_or(0);
    due_days += status.due_days;
    lag = std::max(lag, status.lag.value_or(lag));
  }
  out.gauge("summaries", "Collections with summaries, by their state.");
  for (const auto state : engine::summary_state_names.words)
    out.sample(by_state[state], label("state", state));
  out.gauge("summaries_maintained", "Collections whose summaries this server maintains.")
      .sample(maintained);
  out.gauge("summaries_build_reports", "Reports that the builds under way have read.")
      .sample(rows_built);
  out.gauge("summaries_backlog", "Days of nodes that wait to be summarised again.")
      .sample(due_days);
  out.gauge("summaries_lag_seconds", "The age of the oldest write that any summaries may lack.")
      .sample(lag);
}

}  // namespace

Task<> handlers::metrics(Client& client, const Request& /*request*/, Responder& responder) {
  const auto& service = client.service();
  Exposition out;
  expose_server(out, service);
  expose_requests(out, service.engine.counters);
  expose_connections(out, service.engine.counters);
  expose_queues(out, service);
  expose_cursors(out, service.engine.cursors.counts());
  expose_live(out, service);
  expose_summaries(out, service);
  responder.send(std::move(out).text());
  co_return;
}

Task<> handlers::health(Client& /*client*/, const Request& /*request*/, Responder& responder) {
  responder.send("ok\n");
  co_return;
}

// A real read, because the driver's monitor notices no wrong password, missing role or full queue.
// Only the error's code is given, since this route needs no token. Not being ready is an answer, so
// it is not thrown, which would count it as a failed request.
Task<> handlers::readiness(Client& client, const Request& /*request*/, Responder& responder) {
  if (client.engine().is_stopping) {
    responder.fail({Code::unavailable, "stopping"});
    co_return;
  }
  try {
    co_await client.run(Priority::quick, Clock::now() + readiness_timeout, [](store::Link& link) {
      store::check_can_read(link);
      return std::monostate{};
    });
    responder.send("ready\n");
  } catch (const Error& error) {
    responder.fail({Code::unavailable, "not ready: " + std::string{name_of(error.code())}});
  }
}

}  // namespace riffle::api::http
