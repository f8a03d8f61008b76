#include <algorithm>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/format.h>

#include "riffle/base/text.hpp"
#include "riffle/base/time_text.hpp"
#include "riffle/model/aggregate/usable_slots.hpp"
#include "riffle/store/days/stored_day.hpp"
#include "riffle/store/summary/companion.hpp"
#include "store/aggregate/pack_reader.hpp"
#include "store/read/count.hpp"

namespace riffle::store {
namespace {

/// Of the summaries that are held at once.
constexpr std::size_t most_summary_bytes = 4 * mebibyte;
constexpr std::size_t usual_bytes_of_path = kibibyte;
/// A fetch is for at most so many times the nodes of the one before it.
constexpr std::size_t fetch_growth = 16;

void project_stats(bson::Builder& projection, std::span<const std::string> paths,
                   const UsableSlots& usable) {
  const auto add = [&](std::string_view part) {
    for (const auto& path : paths) projection.add(codec::member_for_path(part, path), 1);
  };
  add("totals");
  if (usable.needs_details()) add("details");
  if (usable.needs_counters()) add("counters");
  if (usable.needs_texts()) add("texts");
}

/// Those days have no counters, whose stats are worked out from their details.
void project_stats_of_format_2(bson::Builder& projection, std::span<const std::string> paths,
                               const UsableSlots& usable) {
  using bson::object;
  bson::Builder wanted;
  for (const auto& path : paths) wanted.push(path);
  const auto is_wanted =
      object("$in", bson::array("$$this.path", object("$literal", wanted.array())));
  const auto part = [&](const char* name) {
    return object("$filter", object("input", name, "cond", is_wanted));
  };
  projection.add("totals", part("$totals"));
  if (usable.needs_details() || usable.needs_counters())
    projection.add("details", part("$details"));
}

std::string warning_of_too_few(const NodeWindow& slot, std::uint64_t stored,
                               std::uint64_t summarised) {
  return fmt::format(
      "final slots answer where fewer reports are stored than they have counted; the first "
      "is that of node {} from {}, with {} of {}",
      cite(slot.node), to_text(slot.window.from), stored, summarised);
}

/// It plans each range from nothing, so it must be the first source to be asked.
class SummarySource final : public SampleSource {
public:
  explicit SummarySource(SourceContext& context)
      : context_(context),
        use_(*context.slots),
        usable_(context.aggregate, use_.is_beside_range),
        packs_(context),
        stats_(fields().size()) {
    const auto bytes_of_day = (fields().size() + 1) * usual_bytes_of_path;
    const std::size_t days = context.aggregate.selection.window().length() / day_length + 1;
    sizes_.note(bytes_of_day);
    most_plans_ = most_summary_bytes / (days * bytes_of_day) + 1;
  }

  bool serves(std::string_view source) const override {
    return source == source::slots || source == source::packs;
  }
  std::size_t most_plans() const override { return most_plans_; }

  void plan(std::vector<NodePlan>& plans) override {
    while (!try_fetch(plans)) plans.resize(most_plans_);
    compare_with_reports(plans);
    packs_.restart();
    for (std::size_t i = 0; i < plans.size(); ++i) {
      auto& plan = plans[i];
      plan.spans = plan_summaries(nodes_[i], expiry(), [&](const auto& summary, std::size_t slot) {
        return usable_.refusal(plan.range, summary, slot, expiry());
      });
      for (const auto& span : plan.spans) {
        if (span.source == source::packs) packs_.expect(days_[i][day_of(i, span)], span.times);
      }
    }
  }

  void read(std::size_t plan, const Span& span, SampleSink& sink) override {
    const auto day = day_of(plan, span);
    if (span.source == source::packs) {
      packs_.read(days_[plan][day], span.times, sink);
    } else {
      read_slots(nodes_[plan].days[day].summary, span.times, sink);
    }
  }

private:
  const std::vector<std::string>& fields() const { return context_.aggregate.fields; }
  const Expiry& expiry() const { return context_.collection.policy().expiry; }

  /// Its place among the days of the plan's node.
  std::size_t day_of(std::size_t plan, const Span& span) const {
    const auto& days = nodes_[plan].days;
    const auto end_of = [](const DaySlots& day) { return day.summary.times().to; };
    return std::ranges::upper_bound(days, span.times.from, {}, end_of) - days.begin();
  }

  void read_slots(const DaySummary& summary, Window times, SampleSink& sink) {
    readers_.resize(stats_.size());
    for (std::size_t field = 0; field < stats_.size(); ++field)
      readers_[field].open(summary.stats_of(fields()[field]), summary.day);
    for (const auto slot : summary.slots_overlapping(times)) {
      if (summary.rows[slot] == 0) continue;
      for (std::size_t field = 0; field < stats_.size(); ++field)
        stats_[field] = readers_[field].at(slot);
      sink.add(Rollup{summary.times_of(slot).from, summary.rows[slot], stats_});
    }
  }

  bson::Document projection_for(std::span<const NodeWindow> wanted) const {
    bson::Builder projection;
    projection.add_all(projection_of_slots());
    add_pairs(projection, id_field, 0, "packs", 1);
    packs_.project(projection);
    project_stats(projection, fields(), usable_);
    // MongoDB is far slower with such a projection, and only final days need it.
    const auto has_final = [this](auto& range) { return range.window.overlaps(use_.final_times); };
    if (std::ranges::any_of(wanted, has_final))
      project_stats_of_format_2(projection, fields(), usable_);
    return projection.document();
  }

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
    days_.assign(plans.size(), {});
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
    boost::unordered_flat_map<std::string_view, std::size_t> by_node;
    std::vector<NodeWindow> wanted;
    for (std::size_t i = 0; i < plans.size(); ++i) {
      const auto times = plans[i].range.window.within(summarised_times());
      if (times.empty()) continue;
      wanted.push_back({plans[i].range.node, times});
      by_node.emplace(plans[i].range.node, i);
    }
    if (wanted.empty()) return 0;

    const auto pipeline = bson::array(bson::object("$match", filter_of_days(wanted)),
                                      bson::object("$sort", bson::object("node", 1, "day", 1)),
                                      bson::object("$project", projection_for(wanted)));
    std::size_t bytes = 0;
    const auto take = [&](bson::View document) {
      auto day = StoredDay::decode(document);
      const auto plan = by_node.at(day.node);
      nodes_[plan].days.push_back(take_slots(day));
      days_[plan].push_back(std::move(day));
      bytes += document.bytes().size() + sizeof(StoredDay) + sizeof(DaySlots);
      return bytes <= most_summary_bytes;
    };
    context_.link.aggregate(context_.collection.definition->companion, pipeline,
                            bson::object("hint", node_index), take, &sizes_);
    return bytes;
  }

  /// The day keeps its packs.
  DaySlots take_slots(StoredDay& day) {
    const bool has_stats = !day.is_packed || !day.packs.empty();
    auto usable = has_stats && !context_.needs_occurrences ? usable_.in(day.summary) : SlotSet{};
    auto final = day.final_slots(use_.final_times);
    if (use_.wants_stored_reports) usable &= ~std::exchange(final, {});
    const auto [cut, outside] = usable_.divide(day.node, day.summary);
    usable &= ~cut;
    // A slot in which nothing counts is at most a neighbour, and is otherwise not read.
    usable |= final & outside;
    // Only a fill can find those lacking, and it refuses one only if it would begin from it.
    if (use_.is_beside_range) usable |= final;
    return {std::move(day.summary), day.stale_from,      usable, final, day.is_packed,
            final & outside,        use_.is_beside_range};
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
        day->final[slot] = day->usable[slot] = day->outside[slot] = false;
      } else if (stored[i] > 0 && ranges[i].window.from >= expiry().horizon &&
                 !day->outside[slot] && !warning) {
        warning = warning_of_too_few(ranges[i], stored[i], counted);
      }
    }
  }

  SourceContext& context_;
  const SlotUse& use_;
  UsableSlots usable_;
  PackReader packs_;
  DocumentSizes sizes_;
  /// It follows from how large the last nodes' summaries were.
  std::size_t most_plans_ = 1;
  // One of each for each plan.
  std::vector<NodeSlots> nodes_;
  /// Their summaries have been moved to `nodes_`, but for the day and the length of a slot.
  std::vector<std::vector<StoredDay>> days_;
  // One of each for each field.
  std::vector<StatsReader> readers_;
  std::vector<const SampleStats*> stats_;
};

}  // namespace

std::unique_ptr<SampleSource> make_summary_source(SourceContext& context) {
  return context.slots ? std::make_unique<SummarySource>(context) : nullptr;
}

}  // namespace riffle::store
