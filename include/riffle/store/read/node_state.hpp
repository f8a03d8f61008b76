#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <memory>
#include <optional>
#include <string_view>

#include <boost/container/small_vector.hpp>

#include "riffle/base/limits.hpp"
#include "riffle/codec/merged_data.hpp"
#include "riffle/store/read/row.hpp"

namespace riffle::store {

/// A flat document, whose bytes are held elsewhere, and its time.
struct TimedReport {
  Instant time;
  bson::View document;
};

/// When a report arrived, and its own time.
struct Arrival {
  Instant received = Instant::min();
  Instant time;
};

/// What is known of one node's present: its newest report, the first few that are dated ahead, and
/// perhaps the earlier ones that have a part in a merge. It never changes, and its copies share one
/// block of memory, so any thread may use one.
class NodeState {
public:
  static constexpr std::size_t most_ahead = 8;
  /// How much a state that is kept in memory may have of earlier reports.
  static constexpr std::size_t kept_earlier_bytes = 64 * kibibyte;

  /// What it knows besides its reports.
  struct Knowledge {
    /// False if MongoDB has not been asked, so that it has only the reports that it was told of.
    bool is_read = false;
    /// Its earlier reports serve only the merge of some paths.
    bool is_partial = false;
    /// It has and knows only the reports that one `match` selects.
    bool is_restricted = false;
    /// The moments for which it has the newest report, or knows that there is none.
    Window holds{Instant::min(), Instant::max()};
    /// Each report from this time on is held, or has no part in a merge. Of the instant just
    /// before, it may hold some reports, and those are then the last ones in page order.
    Instant known_from = first_time;
    /// The latest of all the reports that it has been shown.
    Arrival arrival;
  };

  /// Its reports in descending page order.
  class Iterator {
  public:
    using difference_type = std::ptrdiff_t;
    using value_type = TimedReport;

    explicit Iterator(std::string_view rest) : rest_(rest) {}

    TimedReport operator*() const {
      return {load<Instant>(0), bson::View{{&rest_[sizeof(Instant)], document_bytes()}}};
    }
    void operator++(int) { ++*this; }
    Iterator& operator++() {
      rest_.remove_prefix(sizeof(Instant) + document_bytes());
      return *this;
    }
    bool operator==(std::default_sentinel_t /*end*/) const { return rest_.empty(); }

  private:
    template <class Value>
    Value load(std::size_t offset) const {
      Value value;
      std::memcpy(&value, &rest_[offset], sizeof value);
      return value;
    }
    std::size_t document_bytes() const { return load<std::uint32_t>(sizeof(Instant)); }

    /// Each report's time, and then its document.
    std::string_view rest_;
  };

  class Builder;

  /// Without reports.
  static NodeState of(std::string_view node, const Knowledge& knowledge);
  static NodeState unread(std::string_view node) { return of(node, {}); }

  std::string_view node() const { return {body(), head().node_bytes}; }
  const Knowledge& knowledge() const { return head().knowledge; }
  bool has_reports() const { return head().report_bytes > 0; }
  bool can_answer(Instant at) const {
    return knowledge().is_read && knowledge().holds.contains(at);
  }
  std::optional<Instant> received() const {
    const auto time = knowledge().arrival.received;
    return time == Instant::min() ? std::nullopt : std::optional{time};
  }

  Iterator begin() const { return Iterator{{body() + head().node_bytes, head().report_bytes}}; }
  static std::default_sentinel_t end() { return {}; }
  /// At the newest report at or before `at`.
  Iterator newest_at(Instant at) const {
    auto report = begin();
    while (report != end() && (*report).time > at) ++report;
    return report;
  }

  /// Visits the newest report and then the earlier ones within `lookback`, for as long as `visit`
  /// returns true. Returns whether it has stopped so, or else has had all that are of use.
  bool walk_back(Iterator newest, Duration lookback, const auto& visit) const {
    const auto from = std::max((*newest).time - lookback, first_time);
    for (auto report = newest; report != end() && (*report).time >= from; ++report) {
      if (!visit(*report)) return true;
    }
    return knowledge().known_from <= from;
  }

  /// Gives `values` the merged state. Returns whether that is enough to satisfy `is_done`.
  bool merge_into(codec::MergedValues& values, const Shape& shape, Iterator newest,
                  Duration lookback, bool (codec::MergedValues::*is_done)() const) const {
    bool is_first = true;
    return walk_back(newest, lookback, [&](const TimedReport& report) {
      if (std::exchange(is_first, false)) {
        values.start_with({report.document, shape});
      } else {
        values.add_earlier({report.document, shape});
      }
      return !(values.*is_done)();
    });
  }

  /// Whether all its reports lie in these times. It then serves a `match` that selects those.
  bool lies_within(const Windows& times) const;
  /// What it knows of the reports in these times. It may then lack its newest one.
  NodeState restricted_to(const Windows& times, const Shape& shape, Instant now) const;

  /// With what the allocator adds.
  std::size_t bytes() const { return overhead_bytes + head().node_bytes + head().report_bytes; }

  /// Has the processor fetch it, for a loop that will soon need it. Memory is what limits such a
  /// loop, so the data of the first report is fetched only if it is wanted.
  void prefetch(bool wants_data) const {
    for (std::size_t offset = 0; offset < (wants_data ? 256 : 128); offset += 64)
      __builtin_prefetch(block_.get() + offset);
  }

private:
  /// The block begins with this. The node and the reports follow.
  struct Head {
    Knowledge knowledge;
    std::size_t node_bytes;
    std::size_t report_bytes;
  };

  static constexpr std::size_t overhead_bytes = sizeof(Head) + 48;

  explicit NodeState(std::shared_ptr<const char> block) : block_(std::move(block)) {}

  const Head& head() const { return *reinterpret_cast<const Head*>(block_.get()); }
  const char* body() const { return block_.get() + sizeof(Head); }

  std::shared_ptr<const char> block_;
};

/// Makes a state from another, and from reports. All that it is given must outlive it.
class NodeState::Builder {
public:
  enum class Addition : std::uint8_t {
    held,
    /// It is too old or too far ahead for the state to hold.
    skipped,
    /// Another document is held with its key.
    conflict,
  };

  /// Reports after `now` are dated ahead.
  Builder(const Shape& shape, std::string_view node, const Knowledge& known, Instant now)
      : knowledge(known), shape_(shape), node_(node), now_(now) {}
  Builder(const Shape& shape, const NodeState& state, Instant now);

  /// Reports may come in any order, and more than once.
  Addition add(const TimedReport& report);
  void note_arrival(const TimedReport& report);
  /// It no longer knows the reports at or before this time, except for the newest.
  void forget_up_to(Instant time);

  /// Drops the reports that it has no use for. It keeps up to `earlier_bytes` of those that have a
  /// part in a merge, or with `paths` in a merge of those.
  void prune(std::size_t earlier_bytes, const Fields* paths = nullptr);

  bool is_same_as(const NodeState& state) const;
  NodeState build() const;
  /// Adds the newest report, of which nothing earlier is known, and builds.
  NodeState build_with_newest(const TimedReport& report);

  Knowledge knowledge;

private:
  using Reports = boost::container::small_vector<TimedReport, 8>;

  Reports::iterator newest();

  const Shape& shape_;
  std::string_view node_;
  Instant now_;
  /// In descending page order.
  Reports reports_;
};

}  // namespace riffle::store
