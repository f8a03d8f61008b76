#include "riffle/engine/latest_rows.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace riffle::engine {

LatestRowMaker::LatestRowMaker(const LatestQuery& query)
    : where_(query.selection.where),
      having_(query.having),
      fields_(query.fields),
      sink_(query.format ? query.format(query.fields) : nullptr),
      reply_bytes_(query.reply_bytes) {
  if (query.ranking) rank_.emplace(std::span{&query.ranking->path, 1});
}

std::optional<LatestRow> LatestRowMaker::row_of(std::size_t place, const store::Layout& layout,
                                                const store::Row& report,
                                                std::optional<bson::View> times) {
  const codec::Data data{report.document, layout.shape()};
  if (!having_.holds_for(data)) return std::nullopt;
  LatestRow row{place};
  if (rank_) {
    const auto rank = rank_of(data);
    if (!rank) return std::nullopt;
    row.rank = *rank;
    row.node = report.location.node;
  }
  row.record.reserve(std::min(2 * report.document.bytes().size(), kibibyte));
  json::Writer out{row.record};
  out.object([&] {
    store::write_row_members(out, layout, report, fields_);
    if (times) fields_.write(out.key("times"), {*times, layout.shape()});
  });
  store::check_row_size(row.record.size(), reply_bytes_, layout, report.document);
  row.json_bytes = row.record.size();
  if (sink_) sink_->add(row.record.erase(), layout, report);
  return row;
}

std::optional<Number> LatestRowMaker::rank_of(const codec::Data& data) {
  const auto matches = data.match(*rank_);
  return matches.empty() ? std::nullopt : codec::number_in(matches.front().member);
}

void LatestRows::add(LatestRow row) {
  rows_.push_back({row.place, text_.size(), row.record.size(), std::move(row.node), row.rank});
  bytes_ += row.record.size();
  if (text_.empty()) {
    text_ = std::move(row.record);
  } else {
    text_ += row.record;
  }
  if (!ranking_) return;
  const auto order = std::bind_front(&LatestRows::precedes, this);
  std::ranges::push_heap(rows_, order);
  if (rows_.size() <= ranking_->limit) return;
  std::ranges::pop_heap(rows_, order);
  bytes_ -= rows_.back().size;
  rows_.pop_back();
  if (text_.size() > bytes_ + bytes_ / 2) compact();
}

void LatestRows::add_all(LatestRows other) {
  if (other.bytes() > bytes()) std::swap(*this, other);
  for (std::size_t i = 0; i < other.size(); ++i) {
    auto& row = other.rows_[i];
    add({row.place, std::string{other.record_of(i)}, std::move(row.node), row.rank});
  }
}

void LatestRows::sort() { std::ranges::sort(rows_, std::bind_front(&LatestRows::precedes, this)); }

void LatestRows::compact() {
  std::string kept;
  kept.reserve(bytes_);
  for (auto& row : rows_) kept.append(text_, std::exchange(row.offset, kept.size()), row.size);
  text_ = std::move(kept);
}

bool LatestRows::precedes(const Entry& a, const Entry& b) const {
  if (!ranking_) return a.place < b.place;
  if (a.rank == b.rank) return a.node < b.node;
  return ranking_->order == Order::asc ? a.rank < b.rank : a.rank > b.rank;
}

}  // namespace riffle::engine
