#include "riffle/api/http/exposition.hpp"
#include "riffle/api/http/routes.hpp"
#include "riffle/api/limit_table.hpp"
#include "riffle/store/mongo/database.hpp"

namespace riffle::api::http {
namespace {

using engine::Counters;
using engine::CursorTable;

constexpr double microseconds_per_second = 1e6;
constexpr auto label = Exposition::label;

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
  const auto& cache = service.engine.latest_cache.counts();
  out.counter("cache_hits_total", "Nodes that latest answered from memory.").sample(cache.hits);
  out.counter("cache_misses_total", "Nodes that the cache could not answer.").sample(cache.misses);
  out.gauge("cache_entries", "Nodes in the cache for latest.").sample(cache.entries);
  out.gauge("cache_bytes", "Memory that the cache holds.").sample(cache.bytes);
  out.gauge("watchers", "Watches under way.").sample(service.engine.feeds.watchers());
  out.gauge("change_streams", "Change streams that are followed, by what they feed.")
      .sample(service.engine.cache_streams.count(), label("feeds", "cache"))
      .sample(service.engine.feeds.live_streams(), label("feeds", "watch"));
}

// No collection is named, since whoever may scrape need not be allowed to know of it.
void expose_summaries(Exposition& out, const Service& service) {
  std::map<std::string_view, std::uint64_t> by_state;
  std::int64_t maintained = 0;
  std::int64_t rows_built = 0;
  std::int64_t due_days = 0;
  Duration lag{0};
  for (const auto& [collection, status] : service.engine.followers.statuses()) {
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

}  // namespace riffle::api::http
