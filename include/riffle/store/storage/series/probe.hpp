#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "riffle/store/mongo/link.hpp"
#include "riffle/store/storage/storage.hpp"

namespace riffle::store {

/// Some writes to a time-series collection, and where their first copies would be.
struct Probe {
  Window times;
  std::vector<std::string> nodes;
  std::vector<const Write*> writes;
};

/// Each write is in one of them.
std::vector<Probe> probes_for(std::vector<Write*> writes);

/// Visits what a pipeline for each probe gives, in as few commands as MongoDB allows. `options` and
/// `sizes` are those of `Link::aggregate`.
void run_probes(Link& link, const std::string& collection, std::span<const Probe> probes,
                const std::function<bson::Array(const Probe&)>& pipeline_for, bson::View options,
                const Link::Visit& visit, DocumentSizes* sizes = nullptr);

/// The first stage of such a pipeline. Each insert leaves a dead index entry just below its
/// bucket's live one. MongoDB would step over all of those on its way forwards, and seeks past them
/// on its way back.
bson::Document sort_backwards(const std::string& node_path);

}  // namespace riffle::store
