#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "riffle/store/storage/series/probe.hpp"
#include "riffle/store/storage/series/series.hpp"

namespace riffle::store {

/// What is read of one of MongoDB's buckets, which is not unpacked for that.
struct Bucket {
  std::string node;
  /// They cover its documents, and may begin earlier than the first.
  Window times;
  /// Those that were asked for.
  bson::View fields;
};

/// Visits each bucket that a probe reaches into, for as long as `visit` returns true. `fields` is
/// part of a projection, and `options` are those of `Link::aggregate`. False if the buckets have no
/// index, or MongoDB does not let riffle read them.
bool try_visit_buckets(const Series& series, std::span<const Probe> probes, bson::View fields,
                       bson::View options, const std::function<bool(const Bucket&)>& visit);

/// The writes that lie among the times of their node's buckets. No other can have a stored copy,
/// unless the buckets' span has grown since the collection was looked up. It fails as a UUID check
/// does if the collection has been replaced. Nothing if the buckets cannot be visited.
std::optional<std::vector<Write*>> writes_among_buckets(const Series& series,
                                                        std::vector<Write*> writes);

}  // namespace riffle::store
