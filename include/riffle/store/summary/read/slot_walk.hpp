#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "riffle/model/summary/own_writes.hpp"
#include "riffle/model/summary/plan.hpp"
#include "riffle/store/read/coverage.hpp"
#include "riffle/store/read/row.hpp"
#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// Is given each node's reports in order of time, as slots or as rows. `range` is the number of the
/// node's range.
class SlotVisitor {
public:
  virtual ~SlotVisitor() = default;

  /// The slots that would serve it as their rows would.
  virtual SlotSet usable_slots(const DaySummary& /*summary*/) { return SlotSet{}.set(); }

  /// If not, it is given slots alone.
  virtual bool wants_rows() const { return true; }

  virtual void begin_node(std::size_t /*range*/) {}
  /// Of the slots in `times`, some may be without rows.
  virtual void take_slots(const DaySummary& summary, Window times) = 0;
  virtual void take_row(const Row& row) = 0;
  virtual void end_node(std::size_t /*range*/) {}
};

/// Which summaries a request may go by.
struct SummaryUse {
  /// Null if those that are not final may be out of date, or are not wanted.
  const OwnWrites* own_writes = nullptr;
  /// The days that can have final slots.
  Window final_times = Window::none();
  /// Only reports that are still stored count, so those of a final slot are read as rows.
  bool wants_stored_reports = false;

  /// The times for which summaries are read.
  Window times_summarised(const Collection& collection) const;
};

/// Goes through the reports of many nodes in a collection that has summaries. Both the summaries
/// and the rows of many nodes share commands.
class SlotWalk {
public:
  /// Only the runs of `paths` are fetched, and unless `with_details` only their totals. What it is
  /// given must outlive it.
  SlotWalk(Link& link, const Collection& collection, SummaryUse use,
           std::span<const std::string> paths = {}, bool with_details = false);

  /// The ranges are of different nodes. Throws `history_lost` where the visitor cannot use a final
  /// slot, or a range cuts one.
  void walk(std::span<const NodeWindow> ranges, SlotVisitor& visitor);

  const SummaryUse& use() const { return use_; }
  /// Of all its walks.
  const Coverage& coverage() const { return coverage_; }

private:
  struct Leg;

  /// Returns the bytes that it has read, which end early if they pass the limit of a batch.
  std::size_t read_days(std::span<Leg> legs);
  std::vector<Window> unknown_times(std::string_view node) const;
  void plan_days(Leg& leg, SlotVisitor& visitor) const;
  void compare_with_reports(std::span<Leg> legs);
  std::vector<NodeWindow> plan(std::span<Leg> legs, SlotVisitor& visitor);
  void visit(std::span<Leg> legs, SlotVisitor& visitor);

  Link& link_;
  const Collection& collection_;
  SummaryUse use_;
  Window summarised_;
  bson::Document projection_;
  DocumentSizes sizes_;
  Coverage coverage_;
};

}  // namespace riffle::store
