#pragma once

#include <deque>
#include <optional>
#include <string>

#include "riffle/store/summary/maintain/step.hpp"

namespace riffle::store {

/// One pass over a collection that deletes the reports before `expired_before`, and then the
/// summaries before `final_from`.
class Sweep {
public:
  explicit Sweep(const Expiry& expiry) : expiry_(expiry) {}

  /// Deletes some more, and returns whether it has ended.
  bool advance(const Step& step);

  const Expiry& expiry() const { return expiry_; }
  /// Whether it would delete what is now to be kept.
  bool goes_beyond(const Expiry& present) const {
    return present.expired_before < expiry_.expired_before ||
           present.final_from < expiry_.final_from;
  }
  std::int64_t deleted_reports() const { return deleted_reports_; }

private:
  struct Range {
    std::string node;
    Window times;
  };

  void find_ranges(const Step& step);
  void delete_reports(const Step& step);
  bool delete_summaries(const Step& step) const;

  Expiry expiry_;
  /// The last that has been looked at.
  std::optional<std::string> node_;
  bool has_seen_every_node_ = false;
  /// Where reports are still to be deleted.
  std::deque<Range> ranges_;
  std::int64_t deleted_reports_ = 0;
};

}  // namespace riffle::store
