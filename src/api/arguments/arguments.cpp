#include "riffle/api/arguments/arguments.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>

#include "riffle/base/text.hpp"
#include "riffle/model/number.hpp"

namespace riffle::api {
namespace {

std::string_view take_word(std::string_view& list) {
  const auto word = std::string_view{list.begin(), std::ranges::find(list, ' ')};
  list.remove_prefix(std::min(word.size() + 1, list.size()));
  return word;
}

bool has_word(std::string_view list, std::string_view word) {
  while (!list.empty()) {
    if (is_same_word(take_word(list), word)) return true;
  }
  return false;
}

/// It feeds the reading of a URL's query, and the OpenAPI document.
constexpr auto field_table = std::to_array<Field>({
    {"after", Field::Type::text, "The last of the page before."},
    {"all", Field::Type::flag, "Everything of the nodes, whatever its time."},
    {"archive", Field::Type::text,
     "The age at which reports move into packs, such as 7d, or never."},
    {"at", Field::Type::time,
     "For latest, the newest time that counts. For labels, the time that they are of. For seek, a "
     "time, start or end."},
    {"before", Field::Type::text, "The first of the page after, or end for the last page."},
    {"between", Field::Type::text, "How samples are joined: hold or linear."},
    {"changes", Field::Type::objects, "Changes of labels, each with node, set, from and to."},
    {"coll", Field::Type::text, "The collection, unless it is the server's default."},
    {"combine", Field::Type::flag, "Pools the nodes."},
    {"confirm", Field::Type::flag, "Allows a change by which something is lost."},
    {"contains", Field::Type::text,
     "Part of a node's id or of a label's value, in any letter case."},
    {"counter", Field::Type::text, "meter, or plain for a counter whose every fall is a reset."},
    {"cursor", Field::Type::text, "As open gave it."},
    {"data", Field::Type::object, "The readings of one report."},
    {"dry_run", Field::Type::flag, "Only counts."},
    {"during", Field::Type::object_or_objects,
     "The local times that count: from, to and days, or a list of such."},
    {"every", Field::Type::text, "The length of a bucket, such as 15m, 1d or 1mo."},
    {"fields", Field::Type::texts, "Paths into the data."},
    {"fill", Field::Type::text, "What empty buckets give: empty, previous or linear."},
    {"fill_by", Field::Type::text,
     "What counts as empty: a field, which is the default, or a bucket."},
    {"fns", Field::Type::texts, "The figures to give. The default is min, max and avg."},
    {"fresh", Field::Type::flag, "Reads the reports, even where memory or summaries could answer."},
    {"from", Field::Type::time, "The first time that is selected."},
    {"group_by", Field::Type::texts, "Pools the nodes that have the same values for these labels."},
    {"having", Field::Type::object,
     "Tests that a node's newest report, its state or a group must pass."},
    {"id", Field::Type::text, "Echoed in the reply."},
    {"keep_received", Field::Type::flag, "Stores the received of each row."},
    {"key", Field::Type::text, "The key of one report."},
    {"layout", Field::Type::text, "key, index, oid or timeseries."},
    {"limit", Field::Type::integer, "The most rows, nodes or groups in a reply."},
    {"lookback", Field::Type::text, "How far back merge reads. The default is 30d."},
    {"match", Field::Type::object, "Tests that a node's labels must pass at a report's time."},
    {"max_age", Field::Type::text,
     "For how long the answer may lack other programs' writes. The default is 1s."},
    {"max_gap", Field::Type::text, "The longest silence that a line or a fill crosses."},
    {"max_rate", Field::Type::number, "The most that a counter can change in an hour."},
    {"merge", Field::Type::flag, "Fills in the newest report's data from earlier ones."},
    {"name", Field::Type::text, "One collection, or one label."},
    {"node", Field::Type::text, "One device."},
    {"node_field", Field::Type::text, "The path of the node in a document."},
    {"node_type", Field::Type::text, "string, int, objectid or uuid."},
    {"nodes", Field::Type::texts, "Several devices."},
    {"offset", Field::Type::text, "Shifts the edges of the buckets."},
    {"oid", Field::Type::text, "An ObjectId, as 24 hexadecimal digits."},
    {"on_conflict", Field::Type::text,
     "What other data at a taken key does: reject, replace or merge."},
    {"order", Field::Type::text, "asc or desc."},
    {"precision", Field::Type::text, "s or ms."},
    {"prefix", Field::Type::text, "Every device whose name begins with this."},
    {"reports", Field::Type::objects, "Reports, each with node, time and data."},
    {"resume", Field::Type::text, "As an earlier line of a watch gave it."},
    {"retain", Field::Type::text, "How long reports are kept."},
    {"retain_by", Field::Type::text, "What retain counts from: arrival or time."},
    {"seq", Field::Type::integer, "The last seq that was seen."},
    {"set", Field::Type::object, "The values of labels by name, with null to remove one."},
    {"shard", Field::Type::flag, "Shards the collection."},
    {"silent_by", Field::Type::text, "What silent_since goes by: time or received."},
    {"silent_since", Field::Type::time, "Only nodes without a report since then."},
    {"sort", Field::Type::text, "The path of a number to rank the nodes or the groups by."},
    {"summaries", Field::Type::flag_or_object,
     "Turns summaries on or off, or gives their every and retain."},
    {"time", Field::Type::time, "When the report was measured. For oid, any time."},
    {"time_field", Field::Type::text, "The path of the time in a document."},
    {"time_type", Field::Type::text, "date, s, ms or iso."},
    {"timeout", Field::Type::text, "A duration from 1ms to 1w. The default is 30s."},
    {"to", Field::Type::time, "The first time that is no longer selected."},
    {"token", Field::Type::text, "As the tokens file has it."},
    {"topic", Field::Type::text, "One op."},
    {"tz", Field::Type::text, "The zone of times that name none, as an IANA name or an offset."},
    {"wall_clock", Field::Type::flag,
     "Buckets of hours follow the local clock. The default is true where they divide a day."},
    {"where", Field::Type::object, "Tests that a report must pass, by path."},
    {"wrap", Field::Type::number, "The number at which a counter rolls over."},
});

}  // namespace

void Arguments::allow_only(std::initializer_list<std::string_view> lists) const {
  for (const auto member : object_) {
    if (std::ranges::any_of(lists, [&](auto list) { return has_word(list, member.key()); }))
      continue;
    const auto known = fmt::format("{}", fmt::join(lists, " "));
    auto words = words_of(known);
    std::erase(words, "");
    throw Error{Code::bad_request,
                fmt::format("unknown field {}; the fields here are {}", cite(member.key()),
                            fmt::join(words, ", ")),
                member.key()};
  }
  if (const auto field = object_.repeated_key()) throw bad_field(*field, "is given twice");
}

std::optional<json::Value> Arguments::find(std::string_view field) const {
  const auto value = object_.find(field);
  return value && value->is(json::Kind::null) ? std::nullopt : value;
}

std::optional<json::Value> Arguments::find(std::string_view field, json::Kind kind,
                                           std::string_view complaint) const {
  const auto value = find(field);
  if (value && !value->is(kind)) throw bad_field(field, complaint);
  return value;
}

bool Arguments::is_null(std::string_view field) const {
  return object_.find(field) && !find(field);
}

std::optional<std::string_view> Arguments::text(std::string_view field) const {
  const auto value = find(field, json::Kind::string, "must be a string");
  return value ? std::optional{value->text()} : std::nullopt;
}

bool Arguments::flag(std::string_view field) const {
  const auto value = find(field, json::Kind::boolean, "must be true or false");
  return value && value->is_true();
}

std::optional<std::size_t> Arguments::count(std::string_view field, std::size_t least,
                                            std::size_t most) const {
  const auto value = find(field);
  if (!value) return std::nullopt;
  if (!value->is_integer()) throw bad_field(field, "must be an integer");
  const auto number = to_number<std::size_t>(value->text());
  if (number && *number >= least && *number <= most) return number;
  throw bad_field(field, fmt::format("must be from {} to {}", least, most));
}

std::optional<long double> Arguments::positive_number(std::string_view field) const {
  const auto value = find(field, json::Kind::number, "must be a number");
  if (!value) return std::nullopt;
  const auto number = number_in_text(value->text());
  if (!number || number->value() <= 0) throw bad_field(field, "must be a finite number above 0");
  return number->value();
}

std::optional<Instant> Arguments::time(std::string_view field, const TimeReader& reader,
                                       TimeUse use) const {
  const auto value = find(field);
  return value ? std::optional{read_time(*value, field, reader, use)} : std::nullopt;
}

std::optional<json::Value> Arguments::object(std::string_view field) const {
  return find(field, json::Kind::object, "must be an object");
}

std::optional<json::Value> Arguments::list(std::string_view field, std::size_t most,
                                           const char* limit) const {
  const auto value = find(field, json::Kind::array, "must be a list");
  if (!value || value->size() <= most) return value;
  throw Error{Code::too_large,
              fmt::format("{} has {} items; the limit is {}", field, value->size(), most), field}
      .at_limit(limit);
}

std::optional<std::vector<std::string>> Arguments::texts(std::string_view field,
                                                         std::size_t most) const {
  const auto items = list(field, most);
  if (!items) return std::nullopt;
  std::vector<std::string> texts;
  for (const auto item : *items) {
    if (!item.is(json::Kind::string)) throw bad_field(field, "must be a list of strings");
    texts.emplace_back(item.text());
  }
  return without_repeats(std::move(texts));
}

Error Arguments::not_one_of(std::span<const std::string_view> words, std::string_view given,
                            std::string_view field) {
  return bad_field(field,
                   fmt::format("must be one of {}, not {}", fmt::join(words, ", "), cite(given)));
}

Instant read_time(json::Value value, std::string_view field, const TimeReader& reader,
                  TimeUse use) {
  if (value.is(json::Kind::number)) return TimeReader::from_number(value.text(), use, field);
  if (value.is(json::Kind::string)) return reader.from_text(value.text(), use, field);
  throw bad_field(field, "must be a time: a string or a number");
}

std::vector<std::string> without_repeats(std::vector<std::string> texts) {
  std::set<std::string> seen;
  if (texts.size() > 1) std::erase_if(texts, [&](auto& text) { return !seen.insert(text).second; });
  return texts;
}

std::vector<std::string_view> words_of(std::string_view list) {
  std::vector<std::string_view> words;
  while (!list.empty()) words.push_back(take_word(list));
  return words;
}

const Field* find_field(std::string_view name) {
  const auto* found = std::ranges::find(field_table, name, &Field::name);
  return found == field_table.end() ? nullptr : found;
}

}  // namespace riffle::api
