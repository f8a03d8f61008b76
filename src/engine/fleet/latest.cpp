#include "riffle/engine/fleet/latest.hpp"

#include <algorithm>
#include <utility>

namespace riffle::engine {
namespace {

/// Nodes wait for their rows, so that what their merges lack can be read together.
constexpr std::size_t most_waiting_rows = 1'000;
constexpr std::size_t most_waiting_state_bytes = 4 * mebibyte;

/// Turns states into rows.
class RowMaker {
public:
  RowMaker(const NodeScan& scan, const LatestQuery& query)
      : scan_(scan),
        layout_(*scan.source().collection.layout),
        lookback_(query.nodes.lookback),
        fields_(query.nodes.fields),
        sink_(query.format ? query.format(query.nodes.fields) : nullptr) {}

  /// Appends the record, and returns the row's size as JSON. Throws `too_large`.
  std::size_t add(std::string& records, const store::NodeState& state) {
    const auto newest = state.newest_at(scan_.at());
    const store::Row report{(*newest).document, {std::string{state.node()}, (*newest).time}};
    if (!lookback_) return write(records, report, {});

    auto earlier = newest;
    if (++earlier == store::NodeState::end())
      return write(records, report,
                   codec::times_of({report.document, layout_.shape()}, report.location.time));
    codec::MergedData merged{scan_.merged_paths()};
    state.walk_back(newest, *lookback_, [&](const store::TimedReport& each) {
      merged.add_earlier({each.document, layout_.shape()}, each.time);
      return true;
    });
    bson::Builder document;
    for (const auto& member : report.document) {
      if (layout_.shape().owns(member.key())) document.add(member.key(), member);
    }
    merged.add_values_to(document);
    return write(records, {document.view(), report.location}, merged.times());
  }

private:
  std::size_t write(std::string& records, const store::Row& row, std::optional<bson::View> times) {
    json_.erase().reserve(std::min(2 * row.document.bytes().size(), kibibyte));
    json::Writer out{json_};
    out.object([&] {
      store::write_row_members(out, layout_, row, fields_);
      if (times) fields_.write(out.key("times"), {*times, layout_.shape()});
    });
    const auto bytes = json_.size();
    store::check_row_size(bytes, scan_.source().limits.reply_bytes, layout_, row.document);
    if (sink_) {
      sink_->add(records, layout_, row);
    } else if (records.empty()) {
      records.swap(json_);
    } else {
      records += json_;
    }
    return bytes;
  }

  const NodeScan& scan_;
  const store::Layout& layout_;
  std::optional<Duration> lookback_;
  codec::Projection fields_;
  std::unique_ptr<store::RowSink> sink_;
  std::string json_;
};

void check_held_bytes(const StateSource& source, std::size_t bytes) {
  source.limits.check_reply_size(bytes);
  source.job.reserve_result(bytes);
}

/// Makes the rows of nodes in the order in which they come.
class RowList {
public:
  /// It takes no row that would bring it past `most_bytes` of JSON, unless that is its first.
  RowList(NodeScan& scan, const LatestQuery& query, std::size_t most_bytes)
      : scan_(scan),
        maker_(scan, query),
        is_merged_(query.nodes.lookback),
        most_bytes_(most_bytes) {}

  /// Returns whether there may be room for more.
  bool add(const NodeScan::Node& node) {
    const auto place = places_++;
    if (!node.passes) return true;
    if (!is_merged_) return add_row(place, node.entry->state);
    waiting_.emplace_back(place, *node.entry);
    waiting_bytes_ += node.entry->state.bytes();
    return (waiting_.size() < most_waiting_rows && waiting_bytes_ < most_waiting_state_bytes) ||
           flush();
  }

  LatestRows finish(std::optional<NodePageEnd> end = {}) && {
    flush();
    rows_.end = is_full_ ? NodePageEnd{last_, true} : std::move(end);
    return std::move(rows_);
  }

private:
  bool flush() {
    auto waiting = std::exchange(waiting_, {});
    waiting_bytes_ = 0;
    std::vector<NodeEntry*> entries;
    entries.reserve(waiting.size());
    for (auto& [place, entry] : waiting) entries.push_back(&entry);
    scan_.complete_merges(entries);
    return std::ranges::all_of(
        waiting, [this](auto& each) { return add_row(each.first, each.second.state); });
  }

  bool add_row(std::size_t place, const store::NodeState& state) {
    const auto size = rows_.records.size();
    json_bytes_ += maker_.add(rows_.records, state);
    is_full_ = !rows_.rows.empty() && json_bytes_ > most_bytes_;
    if (is_full_) {
      rows_.records.resize(size);
      return false;
    }
    rows_.rows.push_back({place, rows_.records.size()});
    last_ = state.node();
    check_held_bytes(scan_.source(), rows_.records.size());
    return true;
  }

  NodeScan& scan_;
  RowMaker maker_;
  bool is_merged_;
  std::size_t most_bytes_;
  std::size_t places_ = 0;
  std::vector<std::pair<std::size_t, NodeEntry>> waiting_;
  std::size_t waiting_bytes_ = 0;
  LatestRows rows_;
  std::size_t json_bytes_ = 0;
  std::string last_;
  bool is_full_ = false;
};

/// Keeps the nodes that are among the first so far. It makes their rows at the end, or when their
/// states take much memory.
class Ranking {
public:
  Ranking(NodeScan& scan, const LatestQuery& query)
      : scan_(scan), maker_(scan, query), order_(*query.order), limit_(query.page.limit) {}

  void add(const NodeScan::Node& node) {
    const auto place = places_++;
    const auto* value = node.passes ? scan_.value(0) : nullptr;
    const auto rank = value == nullptr ? std::nullopt : codec::number_in(*value);
    if (!rank) return;
    const auto name = node.entry->state.node();
    const auto order = std::bind_front(&Ranking::is_ahead_of, this);
    if (first_.size() == limit_) {
      if (!precedes(*rank, name, first_.front())) return;
      std::ranges::pop_heap(first_, order);
      if (const auto& dropped = first_.back(); dropped.entry)
        state_bytes_ -= dropped.entry->state.bytes();
      record_bytes_ -= first_.back().record.size();
      first_.pop_back();
    }
    first_.push_back({*rank, std::string{name}, place, *node.entry});
    std::ranges::push_heap(first_, order);
    state_bytes_ += node.entry->state.bytes();
    if (state_bytes_ > most_waiting_state_bytes) make_rows();
  }

  LatestRows finish() && {
    make_rows();
    std::ranges::sort(first_, std::bind_front(&Ranking::is_ahead_of, this));
    LatestRows rows;
    rows.records.reserve(record_bytes_);
    for (auto& each : first_) {
      rows.records += std::exchange(each.record, {});
      rows.rows.push_back({each.place, rows.records.size()});
    }
    return rows;
  }

private:
  struct Ranked {
    Number rank;
    std::string node;
    std::size_t place;
    /// Until it has its record.
    std::optional<NodeEntry> entry;
    std::string record;
  };

  bool precedes(Number rank, std::string_view node, const Ranked& other) const {
    if (rank == other.rank) return node < other.node;
    return order_ == Order::asc ? rank < other.rank : rank > other.rank;
  }
  bool is_ahead_of(const Ranked& a, const Ranked& b) const { return precedes(a.rank, a.node, b); }

  void make_rows() {
    std::vector<NodeEntry*> entries;
    for (auto& each : first_) {
      if (each.entry) entries.push_back(&*each.entry);
    }
    scan_.complete_merges(entries);
    for (auto& each : first_) {
      if (!each.entry) continue;
      maker_.add(each.record, std::exchange(each.entry, std::nullopt)->state);
      check_held_bytes(scan_.source(), record_bytes_ += each.record.size());
    }
    state_bytes_ = 0;
  }

  NodeScan& scan_;
  RowMaker maker_;
  Order order_;
  std::size_t limit_;
  std::size_t places_ = 0;
  /// A heap, whose top is the last.
  std::vector<Ranked> first_;
  std::size_t state_bytes_ = 0;
  std::size_t record_bytes_ = 0;
};

LatestRows add_all_nodes(NodeScan& scan, auto rows) {
  while (const auto* node = scan.next()) rows.add(*node);
  return std::move(rows).finish();
}

}  // namespace

LatestRows read_latest(const StateSource& source, const LatestQuery& query) {
  NodeScan scan{source, query.nodes};
  if (query.order) return add_all_nodes(scan, Ranking{scan, query});
  if (!query.nodes.selection.prefix) return add_all_nodes(scan, RowList{scan, query, SIZE_MAX});
  RowList rows{scan, query, std::min(source.limits.page_bytes, source.limits.reply_bytes / 2)};
  auto end = page_nodes(scan, query.page, std::bind_front(&RowList::add, &rows));
  return std::move(rows).finish(std::move(end));
}

}  // namespace riffle::engine
