#pragma once

#include <optional>
#include <string>
#include <vector>

#include "riffle/base/limits.hpp"
#include "riffle/codec/data.hpp"
#include "riffle/model/selection.hpp"
#include "riffle/store/read/row.hpp"
#include "riffle/store/read/row_sink.hpp"

namespace riffle::engine {

/// Asks for the first rows by the number at a path.
struct Ranking {
  std::string path;
  Order order = Order::desc;
  std::size_t limit = 0;
};

/// What a `latest` asks of each of its nodes.
struct LatestQuery {
  std::string collection;
  Instant at;
  /// Reports that fail its `where` are passed over.
  Selection selection;
  /// A row that fails this is not given.
  Filter having;
  Fields fields;
  /// Empty for JSON.
  store::RowFormat format;
  std::optional<Ranking> ranking;
  /// If given, the data is filled in from the reports up to this long before the newest.
  std::optional<Duration> lookback;
  bool may_use_cache = true;
  bool may_fill_cache = true;
  std::size_t reply_bytes = Limits{}.reply_bytes;
};

struct LatestRow {
  /// Its node's place among those that were asked for.
  std::size_t place = 0;
  /// The row as JSON, or as the sink of the query's format holds it.
  std::string record;
  // For a ranking.
  std::string node;
  Number rank;
  /// What it counts for on a page, in any format.
  std::size_t json_bytes = 0;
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
  std::unique_ptr<store::RowSink> sink_;
  std::optional<codec::BsonPathMatcher> rank_;
  std::size_t reply_bytes_;
};

/// The rows of one reply. With a ranking, it keeps only those that are among the first so far.
///
/// Their records lie in one string. A large one goes back to the system when it is freed, whereas
/// the memory of many smaller ones would stay with the thread that made them.
class LatestRows {
public:
  explicit LatestRows(std::optional<Ranking> ranking = {}) : ranking_(std::move(ranking)) {}

  void add(LatestRow row);
  /// `other` must have the same ranking.
  void add_all(LatestRows other);

  /// By rank, or without a ranking by place. No row may be added afterwards.
  void sort();

  std::size_t size() const { return rows_.size(); }
  /// Of their records.
  std::size_t bytes() const { return bytes_; }
  std::size_t place_of(std::size_t index) const { return rows_[index].place; }
  std::string_view record_of(std::size_t index) const {
    return std::string_view{text_}.substr(rows_[index].offset, rows_[index].size);
  }

private:
  struct Entry {
    std::size_t place;
    // Of its record, in `text_`.
    std::size_t offset;
    std::size_t size;
    std::string node;
    Number rank;
  };

  bool precedes(const Entry& a, const Entry& b) const;
  /// Closes the holes that rows have left by dropping out of the ranking.
  void compact();

  std::optional<Ranking> ranking_;
  /// With a ranking, a heap whose top is the last.
  std::vector<Entry> rows_;
  std::string text_;
  std::size_t bytes_ = 0;
};

}  // namespace riffle::engine
