#include "riffle/store/storage/series/probe.hpp"

#include <algorithm>
#include <map>

#include "riffle/store/storage/range_commands.hpp"

namespace riffle::store {
namespace {

/// A node's reports that are further apart are looked for separately, so that MongoDB does not
/// unpack all that lies between them.
constexpr Duration longest_gap = std::chrono::hours{2};
/// Nodes whose reports begin and end this close together are looked for as one.
constexpr Duration alike_times = std::chrono::minutes{1};

std::vector<Probe> probes_by_node(std::vector<Write*> writes) {
  std::ranges::sort(writes, {},
                    [](auto* write) { return std::tie(write->report->node, write->report->time); });
  std::vector<Probe> probes;
  for (const auto* write : writes) {
    const auto& report = *write->report;
    if (probes.empty() || probes.back().nodes.front() != report.node ||
        report.time - probes.back().times.to > longest_gap) {
      probes.push_back({{.from = report.time}, {report.node}});
    }
    probes.back().times.to = report.time + Duration{1};
    probes.back().writes.push_back(write);
  }
  return probes;
}

}  // namespace

std::vector<Probe> probes_for(std::vector<Write*> writes) {
  std::map<std::pair<std::int64_t, std::int64_t>, Probe> alike;
  for (auto& probe : probes_by_node(std::move(writes))) {
    const auto [from, to] = probe.times;
    const std::pair slots{from.time_since_epoch() / alike_times,
                          to.time_since_epoch() / alike_times};
    auto& joint = alike.try_emplace(slots, Probe{probe.times}).first->second;
    joint.times = joint.times.joined_with(probe.times);
    joint.nodes.push_back(std::move(probe.nodes.front()));
    std::ranges::copy(probe.writes, std::back_inserter(joint.writes));
  }
  std::vector<Probe> probes;
  probes.reserve(alike.size());
  for (auto& [slots, probe] : alike) probes.push_back(std::move(probe));
  return probes;
}

void run_probes(Link& link, const std::string& collection, std::span<const Probe> probes,
                const std::function<bson::Array(const Probe&)>& pipeline_for, bson::View options,
                const Link::Visit& visit, DocumentSizes* sizes) {
  std::vector<bson::Array> pipelines;
  std::ranges::transform(probes, std::back_inserter(pipelines), pipeline_for);
  run_union(link, collection, pipelines, options, visit, sizes);
}

bson::Document sort_backwards(const std::string& node_path) {
  return bson::object("$sort", bson::object(node_path, -1));
}

}  // namespace riffle::store
