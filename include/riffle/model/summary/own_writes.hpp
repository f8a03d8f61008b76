#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/model/definition.hpp"
#include "riffle/model/selection.hpp"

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

}  // namespace riffle
