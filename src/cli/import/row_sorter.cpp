#include "cli/import/row_sorter.hpp"

#include <algorithm>
#include <array>

#include <boost/endian/conversion.hpp>

namespace riffle::cli {
namespace {

constexpr std::size_t word_bytes = 8;

// A record is a list of words and of texts that have their size before them. Words are big-endian,
// so that records sort as their bytes do.

void put_word(std::string& out, std::uint64_t word) {
  std::array<unsigned char, word_bytes> bytes{};
  boost::endian::store_big_u64(bytes.data(), word);
  out.append(bytes.begin(), bytes.end());
}

void put_sized(std::string& out, std::string_view text) {
  put_word(out, text.size());
  out += text;
}

struct RecordReader {
  std::string_view rest;

  std::uint64_t word() {
    const auto* bytes = reinterpret_cast<const unsigned char*>(rest.data());
    rest.remove_prefix(word_bytes);
    return boost::endian::load_big_u64(bytes);
  }

  Duration duration() { return Duration{word()}; }

  std::string_view text() {
    const auto size = word();
    const auto taken = rest.substr(0, size);
    rest.remove_prefix(size);
    return taken;
  }
};

std::string record_of(std::string_view key, const HeldRow& row) {
  const auto& [node, time, received, data, name, arrival_id] = row.parsed;
  std::string record;
  record.reserve(12 * word_bytes + key.size() + node.size() + data.size() + name.size() +
                 row.text.size());
  put_sized(record, key);
  put_word(record, row.line);
  put_word(record, epoch_milliseconds(time.instant));
  put_word(record, time.was_finer ? 1 : 0);
  put_word(record, time.repeats_after.count());
  put_word(record, received ? 1 : 0);
  put_word(record, epoch_milliseconds(received.value_or(first_time)));
  put_sized(record, arrival_id ? arrival_id->to_key() : "");
  for (const auto* text : {&node, &data, &name, &row.text}) put_sized(record, *text);
  return record;
}

/// From after its key.
HeldRow row_in(RecordReader record) {
  HeldRow row{.line = record.word()};
  auto& [node, time, received, data, name, arrival_id] = row.parsed;
  time = {Instant{record.duration()}, record.word() == 1, record.duration()};
  const bool has_received = record.word() == 1;
  if (const Instant arrival{record.duration()}; has_received) received = arrival;
  arrival_id = ArrivalId::in_key(record.text());
  for (auto* text : {&node, &data, &name, &row.text}) *text = record.text();
  return row;
}

}  // namespace

void RowSorter::add(std::string_view key, const HeldRow& row) {
  held_bytes_ += sizeof(std::string) + records_.emplace_back(record_of(key, row)).size();
  if (held_bytes_ >= run_bytes_) write_run();
}

void RowSorter::write_run() {
  if (!spool_) spool_.emplace();
  std::ranges::sort(records_);
  for (const auto& record : records_) spool_->add(record);
  runs_.push_back(spool_->end_run());
  records_.clear();
  held_bytes_ = 0;
}

void RowSorter::advance_run(std::size_t number) {
  if (const auto record = runs_[number].next()) heads_.emplace(*record, number);
}

std::vector<HeldRow> RowSorter::take_group() {
  if (!std::exchange(is_merging_, true)) {
    if (!records_.empty()) write_run();
    for (std::size_t number = 0; number < runs_.size(); ++number) advance_run(number);
  }
  std::vector<HeldRow> group;
  for (std::string key; !heads_.empty();) {
    RecordReader record{heads_.top().first};
    const auto its_key = record.text();
    if (group.empty()) key = its_key;
    if (its_key != key) break;
    group.push_back(row_in(record));
    const auto number = heads_.top().second;
    heads_.pop();
    advance_run(number);
  }
  return group;
}

std::string node_and_time_key(std::string_view node, Instant time) {
  std::string key;
  put_sized(key, node);
  put_word(key, epoch_milliseconds(time));
  return key;
}

}  // namespace riffle::cli
