#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "riffle/codec/pack/pack.hpp"
#include "riffle/model/aggregate/day_summary.hpp"

namespace riffle::store {

/// Works out the stats of a day's slots from its packs, for every path that `agg` would find.
class SlotBuilder {
public:
  /// Earlier rows than `from`, which is the start of a slot, are passed over.
  SlotBuilder(Instant day, Duration every, Instant from) : summary_(day, every), from_(from) {}

  /// In order of time.
  void add(const codec::Pack& pack);
  /// Whether the stats are too many to hold.
  bool is_oversized() const;

  /// Gives a summary, which has counted the rows, the stats of the slots from `from` on.
  void finish_in(DaySummary& summary) &&;

private:
  struct Field {
    explicit Field(Instant day) : writer(day) {}

    StatsWriter writer;
    /// Of the last slot that has had a value.
    StatsBuilder stats;
    std::size_t slot = 0;
  };

  void end_slot(Field& field);

  DaySummary summary_;
  Instant from_;
  std::map<std::string, Field, std::less<>> fields_;
  std::size_t path_bytes_ = 0;
  /// Those that are more than one sample.
  std::size_t large_stats_ = 0;
  codec::PackColumn packed_;
  Column column_;
};

}  // namespace riffle::store
