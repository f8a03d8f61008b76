#include "riffle/api/op.hpp"

namespace riffle::api {
namespace {

using engine::Counters;
using engine::Histogram;

void write_spread(json::Writer& out, const Histogram& values) {
  out.object([&] {
    out.member("mean", values.mean()).member("p50", values.percentile(50));
    out.member("p99", values.percentile(99)).member("max", values.max());
  });
}

void write_requests(json::Writer& out, const Counters& counters) {
  out.key("ops").object([&] {
    for (const auto& [name, op] : counters.ops) {
      out.key(name).object([&] {
        out.member("count", op.microseconds.count()).member("errors", op.errors);
        write_spread(out.key("latency_us"), op.microseconds);
      });
    }
  });
  out.key("errors").object([&] {
    for (const auto& [code, count] : counters.errors) out.member(name_of(code), count);
  });
  out.key("refusals").object([&] {
    for (const auto& [limit, count] : counters.refusals) out.member(limit, count);
  });
  out.key("quota_refusals").object([&] {
    for (const auto& [quota, count] : counters.quota_refusals) out.member(quota, count);
  });
  out.key("connections").object([&] {
    out.member("open", counters.open_connections).member("accepted", counters.accepted_connections);
    out.member("refused", counters.refused_connections);
    out.member("stalled", counters.stalled_connections);
  });
}

void write_queues(json::Writer& out, const Service& service) {
  const auto load = service.engine.workers.load();
  out.key("queues").object([&] {
    out.member("workers", load.workers).member("busy", load.busy).member("jobs", load.queued);
    out.member("input_bytes", service.input_memory.used());
    out.member("output_bytes", service.output_memory.used());
    out.member("write_bytes", service.engine.write_memory.used());
    out.member("result_bytes", service.engine.result_memory.used());
  });
  out.key("commits").object([&] {
    out.member("count", service.engine.committer.commit_sizes().count());
    write_spread(out.key("reports"), service.engine.committer.commit_sizes());
  });
}

void write_cursors(json::Writer& out, const Service& service) {
  const auto& cursors = service.engine.cursors.counts();
  out.key("cursors").object([&] {
    out.member("open", cursors.open).member("bytes", cursors.bytes);
    out.member("evicted", cursors.evicted).member("expired", cursors.expired);
    out.member("pages_read_ahead", service.engine.read_ahead.hits());
  });
}

void write_live(json::Writer& out, const Service& service) {
  const auto cache = service.engine.fleet.counts();
  const auto lag = service.engine.feed.load().lag;
  out.key("cache").object([&] {
    out.member("hits", cache.hits).member("misses", cache.misses);
    out.member("entries", cache.entries).member("bytes", cache.bytes);
    out.member("streams", service.engine.feed.load().for_tables);
    out.member("lag_ms", lag ? std::optional{lag->count()} : std::nullopt);
  });
  const auto labels = service.engine.store.labels.counts();
  out.key("labels").object(
      [&] { out.member("nodes", labels.nodes).member("bytes", labels.bytes); });
  out.key("watch").object([&] {
    out.member("watchers", service.engine.watchers.places.used())
        .member("streams", service.engine.feed.load().for_watchers);
  });
}

void write_summaries(json::Writer& out, const Client& client) {
  out.key("summaries").object([&] {
    for (const auto& [collection, view] : client.engine().maintenance.views()) {
      const auto status = view->status();
      if (!client.grant().covers(collection)) continue;
      out.key(collection).object([&] {
        out.member("state", engine::summary_state_names[status.state]);
        out.member("maintainer", status.is_maintainer).member("rows_built", status.rows_built);
        out.member("lag_ms", status.lag ? std::optional{status.lag->count()} : std::nullopt);
        out.member("due_days", status.due_days);
      });
    }
  });
}

void write_failures(json::Writer& out, const Client& client) {
  const auto write = [&](std::optional<std::string_view> collection, const Failure& failure) {
    if (collection && !client.grant().covers(*collection)) return;
    out.object([&] {
      out.member("coll", collection)
          .member("since", failure.since)
          .member("message", failure.message);
    });
  };
  out.key("failures").array([&] {
    for (const auto& [collection, failure] : client.engine().maintenance.failures())
      write(collection, failure);
    client.engine().collections.visit([&](const engine::OpenCollection& collection) {
      if (const auto& overflow = collection.fleet.overflow)
        write(collection.name, overflow->failure);
    });
  });
}

}  // namespace

Task<> handlers::stats(Client& client, const Request& /*request*/, Responder& responder) {
  const auto& service = client.service();
  const auto uptime = Clock::now() - service.engine.counters.started;
  responder.reply([&](json::Writer& out) {
    out.member("uptime_s", std::chrono::floor<std::chrono::seconds>(uptime).count());
    write_requests(out, service.engine.counters);
    write_queues(out, service);
    write_live(out, service);
    write_cursors(out, service);
    write_summaries(out, client);
    write_failures(out, client);
  });
  co_return;
}

}  // namespace riffle::api
