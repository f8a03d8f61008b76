#pragma once

#include "api/arguments/selection.hpp"
#include "riffle/api/client.hpp"
#include "riffle/engine/fleet_tables.hpp"

// What `latest`, `nodes` and `fleet` have in common.
namespace riffle::api {

/// If the query's nodes are known and few, it gets them listed, so that only their states are
/// needed.
Task<> list_few_nodes(Client& client, const Request& request, engine::FleetQuery& query);

Duration read_lookback(const Arguments& arguments);

/// Has a worker call `work(const engine::StateSource&)`, on a snapshot if the query can have one.
/// The work must own what it uses.
template <class Work, class Result = std::invoke_result_t<Work, const engine::StateSource&>>
Task<Result> run_on_states(Client& client, const Request& request, const engine::FleetQuery& query,
                           engine::FleetUse::Reach reach, Work work,
                           std::optional<engine::FleetSnapshot> snapshot = {}) {
  auto& tables = client.engine().fleet;
  if (!snapshot) {
    snapshot = co_await tables.snapshot(client.waiter(), request.collection, query,
                                        {read_max_age(request.arguments), reach, request.deadline});
  }
  // A filter or a merge may have to read back through a whole history.
  const bool reads_little = !query.defaults_to_all && !query.selection.prefix &&
                            query.selection.where.empty() && !query.lookback;
  const auto priority = snapshot || reads_little ? Priority::quick : Priority::long_running;
  co_return co_await client.waiter().run(
      priority, request.deadline,
      tables.job(request.collection, std::move(snapshot), std::move(work)));
}

}  // namespace riffle::api
