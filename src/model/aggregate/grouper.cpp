#include "riffle/model/aggregate/grouper.hpp"

#include <cmath>
#include <utility>

namespace riffle {
namespace {

std::optional<double> as_real(const Figure& figure) {
  if (const auto* integer = std::get_if<WideInteger>(&figure)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&figure)) return *real;
  return std::nullopt;
}

Figure between(const Figure& before, const Figure& after, double fraction) {
  const auto from = as_real(before);
  const auto to = as_real(after);
  return from && to ? std::lerp(*from, *to, fraction) : Figure{};
}

/// The figures of the line are not filled, since the line itself runs through empty buckets.
bool can_be_filled(const Function& function) {
  return function.is_number && !function.is_of_line();
}

struct ListBytes {
  template <class Amount>
  std::size_t operator()(const Histogram<Amount>& histogram) const {
    std::size_t bytes = 0;
    for (const auto& entry : histogram) bytes += sizeof entry + text_bytes_of(entry.first);
    return bytes;
  }
  std::size_t operator()(const auto& /*scalar*/) const { return 0; }
};

std::size_t bytes_of(const Group& group) {
  auto bytes = sizeof group;
  for (const auto& field : group.fields) {
    bytes += sizeof field;
    for (const auto& figure : field.figures) bytes += sizeof figure + visit(ListBytes{}, figure);
  }
  return bytes;
}

/// An estimate, with its node of the map, but without the values that states keep.
std::size_t bytes_of_bucket(const Aggregate& aggregate) {
  return 2 * sizeof(Bucket) + aggregate.fields.size() * Partial::bytes_for(aggregate.functions);
}

}  // namespace

/// Passes on a series of groups, with the missing ones put in and their gaps filled. A group is
/// held back only while a straight line through one of its gaps has no end yet.
class Grouper::Filler {
public:
  /// `blank` is the group of a bucket that has nothing.
  Filler(const Aggregate& aggregate, MemoryAccount& memory, Group blank, const Emit& emit)
      : aggregate_(aggregate),
        blank_(std::move(blank)),
        emit_(emit),
        charge_(memory),
        before_(aggregate.fields.size()),
        after_(aggregate.fields.size()) {}

  /// In order of time.
  void add(Group group) {
    waiting_.push_back(std::move(group));
    if (must_wait(waiting_.back())) {
      charge_.add(bytes_of(waiting_.back()));
    } else {
      emit_waiting();
    }
  }

  void finish() {
    emit_waiting();
    const auto& selection = aggregate_.selection;
    if (selection.from != selection.to) emit_blanks_until(*selection.to);
    filled_to_ = start_;
    std::ranges::fill(before_, std::nullopt);
  }

private:
  /// The figures of a field that its gaps are filled from.
  struct Anchor {
    Instant time;
    std::vector<Figure> figures;
  };

  bool is_gap(const Group& group, std::size_t field) const {
    return (aggregate_.fill_by == FillBy::field ? group.fields[field].count : group.rows) == 0;
  }

  bool must_wait(const Group& group) const {
    if (aggregate_.fill != Fill::linear) return false;
    for (std::size_t field = 0; field < group.fields.size(); ++field) {
      if (is_gap(group, field)) return true;
    }
    return false;
  }

  void emit_waiting() {
    for (std::size_t i = 0; i < waiting_.size(); ++i) {
      for (std::size_t field = 0; field < after_.size(); ++field) {
        auto& after = after_[field];
        after = std::max(after, i);
        while (after < waiting_.size() && is_gap(waiting_[after], field)) ++after;
      }
      emit_blanks_until(*waiting_[i].time);
      fill_and_emit(std::move(waiting_[i]));
    }
    waiting_.clear();
    charge_.resize(0);
    std::ranges::fill(after_, 0);
  }

  void emit_blanks_until(Instant end) {
    while (filled_to_ < end) {
      blank_.time = filled_to_;
      fill_and_emit(blank_);
    }
  }

  void fill_and_emit(Group group) {
    for (std::size_t field = 0; field < group.fields.size(); ++field) {
      if (is_gap(group, field)) fill(*group.time, field, group.fields[field].figures);
    }
    emit_(group);
    for (std::size_t field = 0; field < group.fields.size(); ++field) {
      if (is_gap(group, field)) continue;
      before_[field] = {*group.time, std::move(group.fields[field].figures)};
    }
    filled_to_ = aggregate_.buckets->containing(*group.time).to;
  }

  void fill(Instant time, std::size_t field, std::vector<Figure>& figures) const {
    const auto& before = before_[field];
    if (aggregate_.fill == Fill::empty || !before) return;
    const auto* after = after_[field] < waiting_.size() ? &waiting_[after_[field]] : nullptr;
    const std::chrono::duration<double> elapsed = time - before->time;
    for (std::size_t i = 0; i < figures.size(); ++i) {
      if (!can_be_filled(aggregate_.functions[i])) continue;
      if (aggregate_.fill == Fill::previous) {
        figures[i] = before->figures[i];
      } else if (after != nullptr) {
        figures[i] = between(before->figures[i], after->fields[field].figures[i],
                             elapsed / (*after->time - before->time));
      }
    }
  }

  const Aggregate& aggregate_;
  Group blank_;
  const Emit& emit_;
  Instant start_ = aggregate_.buckets->containing(*aggregate_.selection.from).from;
  /// Buckets before this one have been emitted.
  Instant filled_to_ = start_;
  std::vector<Group> waiting_;
  MemoryCharge charge_;

  // For each field, the nearest groups on either side in which it is no gap.
  std::vector<std::optional<Anchor>> before_;
  /// An index of `waiting_`, or its size if there is none.
  std::vector<std::size_t> after_;
};

Grouper::Grouper(const Aggregate& aggregate, TimeOrder order, MemoryAccount& memory, Emit emit)
    : aggregate_(aggregate),
      order_(order),
      memory_(memory),
      emit_(std::move(emit)),
      charge_(memory) {
  if (!aggregate.fill) return;
  Bucket blank;
  reset(blank);
  filler_ = std::make_unique<Filler>(aggregate, memory, group_of(blank), emit_);
}

Grouper::~Grouper() = default;

void Grouper::finish() {
  if (!aggregate_.buckets && open_.empty()) open({});
  close_all();
  if (filler_) filler_->finish();
}

// Each of many combined nodes goes through the same buckets, so the next is tried before a search.
void Grouper::move_to(Instant time) {
  if (current_ != open_.end()) ++current_;
  if (current_ != open_.end() && current_->second.times.contains(time)) return;
  current_ = open_.upper_bound(time);
  if (current_ != open_.begin()) {
    --current_;
    if (current_->second.times.contains(time)) return;
  }
  if (order_ == TimeOrder::ascending) {
    close_all();
  } else {
    charge_.add(bytes_of_bucket(aggregate_));
  }
  open(aggregate_.buckets ? aggregate_.buckets->containing(time) : Window{});
}

void Grouper::open(Window times) {
  if (spare_) {
    spare_.key() = times.from;
    current_ = open_.insert(open_.end(), std::move(spare_));
  } else {
    current_ = open_.try_emplace(open_.end(), times.from);
  }
  current_->second.times = times;
  reset(current_->second);
}

void Grouper::close_all() {
  current_ = open_.end();
  while (!open_.empty()) {
    spare_ = open_.extract(open_.begin());
    if (order_ == TimeOrder::any) charge_.resize(open_.size() * bytes_of_bucket(aggregate_));
    if (filler_) {
      filler_->add(group_of(spare_.mapped()));
    } else {
      emit_(group_of(spare_.mapped()));
    }
  }
}

void Grouper::reset(Bucket& bucket) const {
  bucket.rows = 0;
  bucket.partials.resize(aggregate_.fields.size());
  for (auto& partial : bucket.partials) partial.reset(aggregate_.functions, memory_);
}

Group Grouper::group_of(const Bucket& bucket) const {
  Group group{.rows = bucket.rows};
  if (aggregate_.buckets) group.time = bucket.times.from;
  group.fields.reserve(bucket.partials.size());
  for (const auto& partial : bucket.partials) {
    auto& field = group.fields.emplace_back(FieldSummary{partial.count(), partial.ignored()});
    field.figures.reserve(aggregate_.functions.size());
    for (const auto& function : aggregate_.functions)
      field.figures.push_back(function.figure_of(partial));
  }
  return group;
}

}  // namespace riffle
