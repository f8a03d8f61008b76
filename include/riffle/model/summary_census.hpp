#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "riffle/model/selection.hpp"

namespace riffle {

/// What requests have found out about a collection's summaries as a whole. It holds until their
/// maintainer commits again. Any thread may use it.
class SummaryCensus {
public:
  /// A longer list takes too much memory to keep.
  static constexpr std::size_t most_nodes = 10'000;

  struct Findings {
    /// All that have summaries and begin with `prefix`. Null if they have not been listed.
    std::shared_ptr<const Nodes> nodes;
    std::string prefix;
    /// The summaries are quicker to read than their reports.
    bool is_dense = false;
    /// Of the times that it has been cleared.
    std::size_t number = 0;
  };

  Findings findings() const {
    const std::scoped_lock lock{mutex_};
    return findings_;
  }

  /// Has `note` add what was found out after these findings were taken, unless it has been cleared
  /// since.
  void add_to(const Findings& earlier, const std::function<void(Findings&)>& note) {
    const std::scoped_lock lock{mutex_};
    if (findings_.number == earlier.number) note(findings_);
  }

  void clear() {
    const std::scoped_lock lock{mutex_};
    findings_ = {.number = findings_.number + 1};
  }

private:
  mutable std::mutex mutex_;
  Findings findings_;
};

}  // namespace riffle
