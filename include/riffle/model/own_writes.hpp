#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/model/definition.hpp"
#include "riffle/model/selection.hpp"
#include "riffle/model/summary_census.hpp"

namespace riffle {

/// Where this server has written to a collection since its summaries' last checkpoint. Those times
/// are read as rows. Any thread may use it.
class OwnWrites {
public:
  /// With more, it only remembers that there were too many, and every time counts as written.
  static constexpr std::size_t most_entries = 200'000;

  explicit OwnWrites(Shape shape) : shape_(std::move(shape)) {}

  void add(std::span<const NodeWindow> written, Clock::time_point now);
  /// A checkpoint has passed all that was added before this moment.
  void forget_before(Clock::time_point moment);

  /// In no order.
  std::vector<Window> times_of(std::string_view node) const;
  /// Nothing if there were too many.
  std::optional<Nodes> nodes_with_prefix(std::string_view prefix) const;
  bool has_any_before(Instant time) const;

private:
  struct Entry {
    Window times;
    Clock::time_point added;
  };

  const Shape shape_;
  mutable std::mutex mutex_;
  std::map<std::string, std::vector<Entry>, std::less<>> entries_;
  std::size_t count_ = 0;
  std::optional<Clock::time_point> overflowed_;
};

/// Which of a collection's summaries a request may go by.
class SummaryTrust {
public:
  /// Those that are not final may be out of date, or are not wanted.
  static SummaryTrust final_only() { return SummaryTrust{nullptr, nullptr}; }
  /// All are known to be within the allowed lag, except where this server has written since.
  static SummaryTrust current_but_for(std::shared_ptr<const OwnWrites> own_writes,
                                      std::shared_ptr<SummaryCensus> census) {
    return SummaryTrust{std::move(own_writes), std::move(census)};
  }

  bool is_current() const { return own_writes_ != nullptr; }
  /// The node's times for which only final slots can be trusted, in no order.
  std::vector<Window> unknown_times(std::string_view node) const {
    return is_current() ? own_writes_->times_of(node) : std::vector{Window{}};
  }
  /// The nodes with this prefix that have such times. Nothing if any node may.
  std::optional<Nodes> unknown_nodes(std::string_view prefix) const {
    return is_current() ? own_writes_->nodes_with_prefix(prefix) : std::nullopt;
  }

  /// Null unless it is current. Like the summaries, it must be read after the unknown nodes.
  SummaryCensus* census() const { return census_.get(); }

private:
  SummaryTrust(std::shared_ptr<const OwnWrites> own_writes, std::shared_ptr<SummaryCensus> census)
      : own_writes_(std::move(own_writes)), census_(std::move(census)) {}

  std::shared_ptr<const OwnWrites> own_writes_;
  std::shared_ptr<SummaryCensus> census_;
};

}  // namespace riffle
