#pragma once

#include <optional>
#include <string>
#include <vector>

#include "riffle/codec/predicate.hpp"
#include "riffle/codec/projection.hpp"
#include "riffle/engine/latest/latest_query.hpp"
#include "riffle/store/read/row.hpp"

namespace riffle::engine {

struct LatestRow {
  /// Its node's place among those that were asked for.
  std::size_t place = 0;
  std::string json;
  // For a ranking.
  std::string node;
  Number rank;
};

/// A query, prepared for turning reports into rows. It is for one thread, and the query must
/// outlive it.
class LatestRowMaker {
public:
  explicit LatestRowMaker(const LatestQuery& query);

  bool passes_where(const store::Layout& layout, bson::View report) {
    return where_.holds_for({report, layout.shape()});
  }

  /// Nothing if the report fails `having`, or has no number to be ranked by. Throws `too_large`.
  std::optional<LatestRow> row_of(std::size_t place, const store::Layout& layout,
                                  const store::Row& report, std::optional<bson::View> times = {});

private:
  std::optional<Number> rank_of(const codec::Data& data);

  codec::Predicate where_;
  codec::Predicate having_;
  codec::Projection fields_;
  std::optional<codec::BsonPathMatcher> rank_;
  std::size_t reply_bytes_;
};

/// The rows of one reply. With a ranking, it keeps only those that are among the first so far.
class LatestRows {
public:
  explicit LatestRows(std::optional<Ranking> ranking) : ranking_(std::move(ranking)) {}

  void add(LatestRow row);
  /// Of their JSON.
  std::size_t bytes() const { return bytes_; }

  /// In order of rank, or without a ranking in order of place.
  std::vector<LatestRow> sorted() &&;

private:
  bool precedes(const LatestRow& a, const LatestRow& b) const;

  std::optional<Ranking> ranking_;
  /// With a ranking, a heap whose top is the last.
  std::vector<LatestRow> rows_;
  std::size_t bytes_ = 0;
};

}  // namespace riffle::engine
