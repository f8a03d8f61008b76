#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "riffle/model/aggregate/samples.hpp"

// A node's neighbours are its values outside an aggregate's range. Lines and fills need the
// nearest.
namespace riffle {

enum class Side : std::uint8_t { before, after };

/// Takes a node's rows on one side of the range. They come in parts, the nearest part first, and
/// within a part in order of time.
class NeighbourSink : public SampleSink {
public:
  virtual std::string_view node() const = 0;
  /// Whether it needs more, if the next row is at this time.
  virtual bool wants(Instant time) const = 0;
  virtual void end_part() = 0;
  /// No neighbour is to be found beyond what it has been given. It may still want more, to decide
  /// whether one that it has found is a glitch.
  virtual void reach_limit() = 0;
};

/// Gives each sink its node's rows for as long as it wants them.
using NeighbourSearch = std::function<void(Side, std::span<NeighbourSink* const>)>;

/// Picks the last value before the range from such parts.
template <class Value>
class LastBefore {
public:
  explicit LastBefore(bool is_wanted) : is_wanted_(is_wanted) {}

  /// Nothing stands for a value that is no longer known.
  void offer(std::optional<Value> value) {
    if (!is_wanted_) return;
    found_ = std::move(value);
    has_offer_ = true;
  }
  void end_part() { is_wanted_ = is_wanted_ && !has_offer_; }

  bool is_wanted() const { return is_wanted_; }
  const std::optional<Value>& found() const { return found_; }

private:
  bool is_wanted_;
  bool has_offer_ = false;
  std::optional<Value> found_;
};

}  // namespace riffle
