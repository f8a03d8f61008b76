#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "riffle/store/mongo/link.hpp"
#include "riffle/store/storage/storage.hpp"
#include "store/storage/series/series.hpp"

// Finding out what a time-series collection may hold from its buckets, without unpacking them.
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

/// The writes that lie among the times of their node's buckets. No other can have a stored copy,
/// unless the buckets' span has grown since the collection was looked up. It fails as a UUID check
/// does if the collection has been replaced. Nothing if the buckets cannot be visited.
std::optional<std::vector<Write*>> writes_among_buckets(const Series& series,
                                                        std::vector<Write*> writes);

/// For each of these nodes that may have a report stored twice within `window`, times that cover
/// all such reports. Where there are no ties, MongoDB unpacks no bucket for this.
std::map<std::string, Window> times_of_copies(const Series& series,
                                              std::span<const std::string> nodes, Window window);

/// The times in a bucket's column, which MongoDB keeps as an object of dates, or compressed as a
/// BSON Column. Nothing if it is in a form that riffle does not know.
std::optional<std::vector<Instant>> read_time_column(const bson::Element& column);

}  // namespace riffle::store
