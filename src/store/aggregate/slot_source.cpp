#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "riffle/base/text.hpp"
#include "riffle/base/time_text.hpp"
#include "riffle/model/aggregate/usable_slots.hpp"
#include "riffle/store/summary/companion.hpp"
#include "riffle/store/summary/stored_day.hpp"
#include "store/aggregate/plan_reader.hpp"
#include "store/read/count.hpp"

namespace riffle::store {
namespace {

/// Of the summaries that are held at once.
constexpr std::size_t most_summary_bytes = 4 * mebibyte;
constexpr std::size_t usual_bytes_of_path = 4 * kibibyte;
/// A fetch is for at most so many times the nodes of the one before it.
constexpr std::size_t fetch_growth = 16;

bson::Document projection_of_paths(std::span<const std::string> paths, const UsableSlots& usable) {
  using bson::object;
  bson::Builder wanted;
  for (const auto& path : paths) wanted.push(path);
  const auto is_wanted =
      object("$in", bson::array("$$this.path", object("$literal", wanted.array())));
  const auto part = [&](const char* name) {
    return object("$filter", object("input", name, "cond", is_wanted));
  };
  bson::Builder projection;
  projection.add_all(projection_of_slots());
  projection.add("totals", part("$totals"));
  if (usable.needs_texts()) projection.add("texts", part("$texts"));
  if (usable.needs_counters()) projection.add("counters", part("$counters"));
  if (usable.needs_details()) {
    projection.add("details", part("$details"));
  } else if (usable.needs_counters()) {
    // A day of format 2 has no counters, and their stats are worked out from its details.
    projection.add("details", object("$cond", bson::array(object("$isArray", "$counters"),
                                                          "$$REMOVE", part("$details"))));
  }
  return projection.document();
}

std::string warning_of_too_few(const NodeWindow& slot, std::uint64_t stored,
                               std::uint64_t summarised) {
  return fmt::format(
      "final slots answer where fewer reports are stored than they have counted; the first "
      "is that of node {} from {}, with {} of {}",
      cite(slot.node), to_text(slot.window.from), stored, summarised);
}

/// It plans each range from nothing, so it must be the first source to be asked.
class SlotSource final : public SampleSource {
public:
  explicit SlotSource(SourceContext& context)
      : context_(context),
        use_(*context.slots),
        usable_(context.aggregate, use_.is_beside_range),
        projection_(projection_of_paths(fields(), usable_)),
        stats_(fields().size()) {
    sizes_.note(fields().size() * usual_bytes_of_path + kibibyte / 2);
  }

  std::string_view name() const override { return source::slots; }
  std::size_t most_plans() const override { return most_plans_; }

  void plan(std::vector<NodePlan>& plans) override {
    while (!try_fetch(plans)) plans.resize(most_plans_);
    compare_with_reports(plans);
    for (std::size_t i = 0; i < plans.size(); ++i) {
      plans[i].spans = plan_slots(nodes_[i], expiry(), [&](const auto& summary, std::size_t slot) {
        return usable_.refusal(plans[i].range, summary, slot, expiry());
      });
    }
  }

  void read(std::size_t plan, Window times, SampleSink& sink) override {
    const auto day_of = [](const DaySlots& day) { return day.summary.day; };
    const auto& summary =
        std::ranges::lower_bound(nodes_[plan].days, start_of_day(times.from), {}, day_of)->summary;
    readers_.clear();
    for (const auto& field : fields()) readers_.push_back(summary.reader_of(field));
    for (const auto slot : summary.slots_overlapping(times)) {
      if (summary.rows[slot] == 0) continue;
      for (std::size_t field = 0; field < stats_.size(); ++field)
        stats_[field] = readers_[field].at(slot);
      sink.add(Rollup{summary.times_of(slot).from, summary.rows[slot], stats_});
    }
  }

private:
  const std::vector<std::string>& fields() const { return context_.aggregate.fields; }
  const Expiry& expiry() const { return context_.collection.policy().expiry; }

  /// The times for which summaries are fetched.
  Window summarised_times() const {
    if (!use_.trust.is_current()) return use_.final_times;
    const bool has_final = !use_.final_times.empty() && !use_.wants_stored_reports;
    return {.from = has_final ? use_.final_times.from : expiry().expired_before};
  }

  /// Earlier reports have expired, so no write there matters.
  std::vector<Window> unknown_times(std::string_view node) const {
    auto unknown = use_.trust.unknown_times(node);
    for (auto& times : unknown) times = times.within({.from = expiry().expired_before});
    return unknown;
  }

  /// False if the summaries of several nodes are too large to hold, and fewer must be tried. Those
  /// of a single node are cut short instead, and its range with them.
  bool try_fetch(std::span<NodePlan> plans) {
    // Read the list of our own writes before the summaries. A write leaves that list only after
    // its day is marked stale, so one of the two will show it.
    nodes_.clear();
    for (const auto& plan : plans)
      nodes_.emplace_back(plan.range.window, unknown_times(plan.range.node));
    const auto bytes = fetch_days(plans);
    most_plans_ = std::clamp<std::size_t>(plans.size() * most_summary_bytes / 2 / (bytes + 1), 1,
                                          fetch_growth * plans.size());
    if (bytes <= most_summary_bytes) return true;
    if (plans.size() > 1) return false;
    auto& node = nodes_.front();
    node.wanted.to = std::min(node.wanted.to, node.days.back().summary.times().to);
    plans.front().range.window = node.wanted;
    return true;
  }

  /// Returns the bytes that it has read. It stops once they pass `most_summary_bytes`.
  std::size_t fetch_days(std::span<const NodePlan> plans) {
    std::map<std::string_view, NodeSlots*> by_node;
    std::vector<NodeWindow> wanted;
    for (std::size_t i = 0; i < plans.size(); ++i) {
      const auto times = plans[i].range.window.within(summarised_times());
      if (times.empty()) continue;
      wanted.push_back({plans[i].range.node, times});
      by_node.emplace(plans[i].range.node, &nodes_[i]);
    }
    if (wanted.empty()) return 0;

    const auto pipeline = bson::array(bson::object("$match", filter_of_days(wanted)),
                                      bson::object("$sort", bson::object("node", 1, "day", 1)),
                                      bson::object("$project", projection_));
    std::size_t bytes = 0;
    const auto take = [&](bson::View document) {
      by_node.at(document.text("node"))->days.push_back(slots_of(StoredDay::decode(document)));
      bytes += document.bytes().size() + sizeof(StoredDay);
      return bytes <= most_summary_bytes;
    };
    context_.link.aggregate(context_.collection.definition->companion, pipeline,
                            bson::object("hint", node_index), take, &sizes_);
    return bytes;
  }

  DaySlots slots_of(StoredDay day) {
    auto usable = usable_.in(day.summary);
    auto final = day.final_slots(use_.final_times);
    if (use_.wants_stored_reports) usable &= ~std::exchange(final, {});
    // Only a fill can find those lacking, and it refuses one only if it would begin from it.
    if (use_.is_beside_range) usable |= final;
    return {std::move(day.summary), day.stale_from, usable, final};
  }

  /// Leaves to their rows the final slots whose reports are all stored again.
  void compare_with_reports(std::span<const NodePlan> plans) {
    std::vector<std::pair<DaySlots*, std::size_t>> slots;
    std::vector<NodeWindow> ranges;
    for (std::size_t i = 0; i < plans.size(); ++i) {
      for (auto& day : nodes_[i].days) {
        const auto compared = slots_to_compare(nodes_[i], day, expiry());
        for (const auto slot : day.summary.slots()) {
          if (!compared[slot]) continue;
          slots.emplace_back(&day, slot);
          ranges.push_back({plans[i].range.node, day.summary.times_of(slot)});
        }
      }
    }
    const auto stored = count_each(context_.link, context_.collection, ranges);
    auto& warning = context_.coverage.warning;
    for (std::size_t i = 0; i < slots.size(); ++i) {
      const auto [day, slot] = slots[i];
      const auto counted = day->summary.rows[slot];
      if (reports_replace_slot(stored[i], counted)) {
        day->final[slot] = day->usable[slot] = false;
      } else if (stored[i] > 0 && ranges[i].window.from >= expiry().horizon && !warning) {
        warning = warning_of_too_few(ranges[i], stored[i], counted);
      }
    }
  }

  SourceContext& context_;
  const SlotUse& use_;
  UsableSlots usable_;
  bson::Document projection_;
  DocumentSizes sizes_;
  /// It follows from how large the last nodes' summaries were.
  std::size_t most_plans_ = 1;
  /// One for each plan.
  std::vector<NodeSlots> nodes_;
  // One of each for each field.
  std::vector<StatsReader> readers_;
  std::vector<const SampleStats*> stats_;
};

}  // namespace

std::unique_ptr<SampleSource> make_slot_source(SourceContext& context) {
  return context.slots ? std::make_unique<SlotSource>(context) : nullptr;
}

}  // namespace riffle::store
