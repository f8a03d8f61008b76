#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "riffle/model/aggregate/sample_stats.hpp"

namespace riffle {

/// The stats of one field for the slots of a day, as docs/pack-format.md describes them. They are
/// in parts, so that a request fetches and decodes only what its figures need. Any part but the
/// first is empty if it has not been fetched.
struct EncodedStats {
  /// Each slot's number, and what `Detail::timed_totals` needs.
  std::string totals;
  /// What the other figures of samples need, but for those of a counter.
  std::string details;
  std::string counters;
  std::string texts;
  /// They have only the first two parts, slot after slot.
  bool is_format_2 = false;
};

/// Each part, with the name that it is stored under.
inline constexpr std::array parts_of_stats{
    std::pair{"totals", &EncodedStats::totals}, std::pair{"details", &EncodedStats::details},
    std::pair{"counters", &EncodedStats::counters}, std::pair{"texts", &EncodedStats::texts}};

class StatsWriter {
public:
  explicit StatsWriter(Instant day);
  StatsWriter(StatsWriter&& other) noexcept;
  ~StatsWriter();

  /// Slots must be added in order, and only those that have values.
  void append(std::size_t slot, const SampleStats& stats);
  /// Its parts are all empty if no slot was added.
  EncodedStats encode() const;

private:
  struct Columns;

  Instant day_;
  std::unique_ptr<Columns> columns_;
};

/// Decodes such stats in order of time. All its functions throw Damaged if the bytes make no sense.
class StatsReader {
public:
  /// It has no slots.
  StatsReader();
  StatsReader(const EncodedStats& encoded, Instant day) : StatsReader() { open(encoded, day); }
  StatsReader(StatsReader&& other) noexcept;
  ~StatsReader();

  /// Turns to other bytes, which must outlive their use.
  void open(const EncodedStats& encoded, Instant day);

  /// Null if the slot has no value. No earlier slot can be asked for afterwards.
  const SampleStats* at(std::size_t slot);

private:
  struct Columns;

  void decode_next();
  void decode_details();
  void decode_counter();
  void decode_next_of_format_2();

  std::unique_ptr<Columns> columns_;
  // What is still to be decoded of format 2.
  std::string_view old_totals_;
  std::string_view old_details_;
  Instant day_;
  /// The slot of `stats_`.
  std::optional<std::uint64_t> slot_;
  SampleStats stats_;
};

}  // namespace riffle
