#include "riffle/store/read/node_state.hpp"

#include <algorithm>
#include <tuple>

namespace riffle::store {
namespace {

/// In page order.
std::weak_ordering compare_reports(const TimedReport& a, const TimedReport& b) {
  if (a.time != b.time) return a.time <=> b.time;
  return bson::compare(*a.document.find(id_field), *b.document.find(id_field));
}

auto members_of(const NodeState::Knowledge& known) {
  return std::tie(known.is_read, known.holds, known.known_from, known.arrival.received);
}

}  // namespace

NodeState NodeState::of(std::string_view node, const Knowledge& knowledge) {
  return Builder{usual_shape.shape, node, knowledge, {}}.build();
}

bool NodeState::lies_within(const Windows& times) const {
  return std::ranges::all_of(*this,
                             [&](TimedReport report) { return contains(times, report.time); });
}

// A report that is left out may have hidden the fields of earlier ones, which have been dropped. So
// nothing is known from that report back, unless no earlier time is selected.
NodeState NodeState::restricted_to(const Windows& times, const Shape& shape, Instant now) const {
  Builder state{shape, node(), {.is_read = true, .is_restricted = true}, now};
  state.knowledge.holds.to = knowledge().holds.to;
  auto known_from = knowledge().known_from;
  bool has_newest = false;
  for (const auto report : *this) {
    if (contains(times, report.time)) {
      state.add(report);
      has_newest |= report.time <= now;
    } else if (report.time <= now) {
      known_from = std::max(known_from, report.time + Duration{1});
      break;
    }
  }
  if (known_from <= times.front().from) known_from = first_time;
  state.knowledge.known_from = known_from;
  state.knowledge.is_read = has_newest || known_from == first_time;
  if (const auto arrival = knowledge().arrival; contains(times, arrival.time))
    state.knowledge.arrival = arrival;
  return state.build();
}

NodeState::Builder::Builder(const Shape& shape, const NodeState& state, Instant now)
    : Builder(shape, state.node(), state.knowledge(), std::max(now, state.knowledge().holds.from)) {
  for (const auto report : state) reports_.push_back(report);
}

NodeState::Builder::Reports::iterator NodeState::Builder::newest() {
  return std::ranges::partition_point(reports_, [this](auto& each) { return each.time > now_; });
}

void NodeState::Builder::note_arrival(const TimedReport& report) {
  const auto received = report.document.date(received_field);
  if (received > knowledge.arrival.received) knowledge.arrival = {*received, report.time};
}

NodeState::Builder::Addition NodeState::Builder::add(const TimedReport& report) {
  note_arrival(report);
  const auto place = std::ranges::partition_point(
      reports_, [&report](const auto& held) { return std::is_gt(compare_reports(held, report)); });
  if (place != reports_.end() && std::is_eq(compare_reports(*place, report)))
    return place->document == report.document ? Addition::held : Addition::conflict;
  if (report.time >= knowledge.holds.to) return Addition::skipped;
  if (report.time < knowledge.known_from && place > newest()) {
    forget_up_to(report.time);
    return Addition::skipped;
  }
  reports_.insert(place, report);
  return Addition::held;
}

void NodeState::Builder::forget_up_to(Instant time) {
  const auto kept = newest();
  if (kept == reports_.end()) return;
  time = std::min(time, kept->time);
  knowledge.known_from = std::max(knowledge.known_from, time + Duration{1});
  while (&reports_.back() != &*kept && reports_.back().time <= time) reports_.pop_back();
}

void NodeState::Builder::prune(std::size_t earlier_bytes, const Fields* paths) {
  if (const auto ahead = newest() - reports_.begin(); std::cmp_greater(ahead, most_ahead)) {
    const auto first_kept = newest() - most_ahead;
    knowledge.holds.to = std::min(knowledge.holds.to, std::prev(first_kept)->time);
    reports_.erase(reports_.begin(), first_kept);
  }
  auto last_kept = newest();
  if (last_kept == reports_.end()) return;
  knowledge.holds.from = last_kept->time;
  if (std::next(last_kept) == reports_.end()) return;

  codec::MergedOutline outline{paths};
  outline.add_earlier({last_kept->document, shape_});
  std::size_t bytes = 0;
  for (auto earlier = std::next(last_kept); earlier != reports_.end(); ++earlier) {
    if (!outline.add_earlier({earlier->document, shape_})) continue;
    bytes += earlier->document.bytes().size();
    if (bytes > earlier_bytes) {
      knowledge.known_from = std::max(knowledge.known_from, earlier->time + Duration{1});
      break;
    }
    *++last_kept = *earlier;
  }
  reports_.erase(std::next(last_kept), reports_.end());
}

bool NodeState::Builder::is_same_as(const NodeState& state) const {
  const auto* own = reports_.data();
  const auto* const end = own + reports_.size();
  for (const auto report : state) {
    if (own == end || own->document.bytes().data() != report.document.bytes().data()) return false;
    ++own;
  }
  return own == end && members_of(knowledge) == members_of(state.knowledge());
}

NodeState NodeState::Builder::build() const {
  Head head{knowledge, node_.size(), 0};
  for (const auto& [time, document] : reports_)
    head.report_bytes += sizeof time + document.bytes().size();
  const auto words = (sizeof head + head.node_bytes + head.report_bytes + 7) / 8;
  // NOLINTNEXTLINE(*-avoid-c-arrays): the count of owners and the bytes are one allocation
  auto block = std::make_shared_for_overwrite<std::uint64_t[]>(words);
  auto* const start = reinterpret_cast<char*>(new (block.get()) Head{head});
  auto* out = std::ranges::copy(node_, start + sizeof head).out;
  for (const auto& [time, document] : reports_) {
    std::memcpy(out, &time, sizeof time);
    out = std::ranges::copy(document.bytes(), out + sizeof time).out;
  }
  return NodeState{{std::move(block), start}};
}

NodeState NodeState::Builder::build_with_newest(const TimedReport& report) {
  add(report);
  forget_up_to(report.time);
  prune(0);
  return build();
}

}  // namespace riffle::store
