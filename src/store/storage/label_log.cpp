#include "riffle/store/storage/label_log.hpp"

#include <algorithm>
#include <random>

#include <fmt/core.h>

#include "riffle/base/text.hpp"
#include "riffle/model/report.hpp"
#include "riffle/store/mongo/driver.hpp"

namespace riffle::store {
namespace {

constexpr int label_log_format = 3;
/// What a document costs a reader besides its entries.
constexpr std::int64_t weight_of_document = 256;
/// A lighter log is not worth rewriting.
constexpr std::int64_t least_wasted_weight = 256 * kibibyte;
/// Of the documents in one reply.
constexpr std::int64_t weight_of_batch = mebibyte;

std::int64_t weight_of(const LabelTable::Entries& entries) {
  return static_cast<std::int64_t>(entries.bytes()) + weight_of_document;
}

bson::Array encode_entries(const LabelTable::Entries& entries) {
  bson::Builder nodes;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    bson::Builder labels;
    for (const auto& [name, value, times] : entries[i].labels) {
      labels.push(bson::object("name", name, "value", value, "from", times.given_from(), "to",
                               times.given_to()));
    }
    nodes.push(bson::object("node", entries[i].node, "labels", labels.array()));
  }
  return nodes.array();
}

Label decode_label(bson::View stored) {
  Label label;
  for (const auto& member : stored) {
    if (member.key() == "name") label.name = member.text().value_or("");
    if (member.key() == "value") label.value = member.text().value_or("");
    if (member.key() == "from") label.times.from = member.date().value_or(end_of_time);
    if (member.key() == "to") label.times.to = member.date().value_or(first_time);
  }
  return label;
}

bool can_follow(const Label& label, const Label& earlier) {
  return !label.name.empty() && std::max(label.name.size(), label.value.size()) <= label_bytes &&
         !label.times.empty() &&
         std::tie(earlier.name, earlier.times.to) <= std::tie(label.name, label.times.from);
}

/// False if the document is damaged.
bool decode_entries(bson::View stored, const LabelTable& table, LabelTable::Entries& entries) {
  std::vector<Label> labels;
  std::string bytes;
  for (const auto& item : stored.members("nodes")) {
    labels.clear();
    for (const auto& each : item.members().members("labels")) {
      const auto label = decode_label(each.members());
      if (!can_follow(label, labels.empty() ? Label{} : labels.back())) return false;
      labels.push_back(label);
    }
    const auto node = item.members().text("node");
    if (node.empty() || node.size() > node_bytes) return false;
    NodeLabels::encode(bytes.erase(), labels);
    entries.add({table.key_of(node), node, NodeLabels{bytes}});
  }
  return stored.integer("format") == label_log_format;
}

}  // namespace

LabelLog::Head LabelLog::Head::of(bson::View stored) {
  return {stored.integer(id_field), stored.integer("id"), stored.integer("first"),
          stored.integer("weight"), stored.integer("erased")};
}

LabelLog::Head LabelLog::Head::followed_by(const LabelTable::Entries& entries) const {
  std::random_device random;
  return {number + 1, std::uniform_int_distribution<std::int64_t>{1}(random), first,
          weight + weight_of(entries), erased};
}

// A node that the layout cannot have was labelled under another layout. It sorts last.
LabelLog::LabelLog(std::string name, const std::shared_ptr<const Layout>& layout)
    : name_(std::move(name)),
      empty_(std::make_shared<LabelTable>(
          [layout](std::string_view node) {
            auto key = layout->sort_key(node);
            return key ? std::move(*key) : std::string{'\xFF'}.append(node);
          },
          layout->shape().ignores_case())),
      table_(empty_) {}

LabelLog::Head LabelLog::read_head(Link& link, bson::View read_concern) const {
  using bson::object;
  const auto options = object("sort", object(id_field, -1), "projection", object("nodes", 0));
  const auto last = link.find_one(name_, {}, bson::concat(options, read_concern));
  return last ? Head::of(*last) : Head{};
}

void LabelLog::catch_up(Link& link) {
  if (name_.empty()) return;
  for (std::int64_t failed_at = 0;;) {
    const auto last = read_head(link, local_read());
    if (last.id == head_.id) return;
    if (last.number == 0) {
      head_ = {};
      table_ = empty_;
      return;
    }
    const bool may_follow = head_.number < last.number && head_.number + 1 >= last.first;
    if ((may_follow && try_read_up_to(link, last, false)) || try_read_up_to(link, last, true))
      return;
    // A rewrite deletes documents only after it has appended others.
    if (std::exchange(failed_at, last.id) != last.id) continue;
    throw Error{
        Code::unavailable,
        fmt::format("the labels in {} are incomplete, damaged, or from a newer riffle; if no "
                    "restore is under way, restore that collection, or drop it and set the "
                    "labels again",
                    cite(name_))};
  }
}

bool LabelLog::try_read_up_to(Link& link, const Head& last, bool from_start) {
  using bson::object;
  auto head = from_start ? Head{last.first - 1} : head_;
  auto table = from_start ? empty_ : table_;
  const auto mean_weight = last.weight / std::max<std::int64_t>(last.number - last.first, 1) + 1;
  const auto options =
      object("sort", object(id_field, 1), "batchSize", weight_of_batch / mean_weight + 2);
  LabelTable::Entries entries;
  const auto take_entries = [&] {
    table = std::make_shared<LabelTable>(table->with(std::exchange(entries, {})));
  };
  link.find(name_, object(id_field, object("$gt", head.number, "$lte", last.number)),
            bson::concat(options, local_read()), [&](bson::View stored) {
              link.job().checkpoint();
              const auto next = Head::of(stored);
              const bool follows = next.number == head.number + 1 &&
                                   (head.id == 0 || stored.integer("previous") == head.id);
              if (!follows || !decode_entries(stored, *table, entries)) return false;
              // So the labels are never in memory twice, nor copied more than a few times.
              if (entries.bytes() > usual_entry_bytes + table->bytes() / 8) take_entries();
              head = next;
              return true;
            });
  if (head.id != last.id) return false;
  take_entries();
  table_ = table;
  head_ = head;
  return true;
}

bool LabelLog::try_append(Link& link, const LabelTable::Entries& entries, bool erases) {
  auto head = head_.followed_by(entries);
  if (erases) head.erased = head.number;
  return try_insert(link, head, entries);
}

bool LabelLog::try_insert(Link& link, const Head& head, const LabelTable::Entries& entries) {
  const bool is_inserted = link.insert_one(
      name_, bson::object(id_field, head.number, "format", label_log_format, "id", head.id,
                          "previous", head_.id, "first", head.first, "weight", head.weight,
                          "erased", head.erased, "nodes", encode_entries(entries)));
  if (is_inserted && read_head(link, local_read()).id == head.id) {
    table_ = std::make_shared<LabelTable>(table_->with(entries));
    head_ = head;
    return true;
  }
  catch_up(link);
  // The number is free again once a rewrite has deleted its document, and then nobody reads it.
  return is_inserted && head_.first <= head.number;
}

void LabelLog::await_durable(Link& link) const {
  if (name_.empty() || read_head(link, link.durable_read_of_all()).number >= head_.number) return;
  throw Error{Code::unavailable, "MongoDB has undone a change of the labels meanwhile"};
}

void LabelLog::compact(Link& link) {
  const auto needed = static_cast<std::int64_t>(table_->bytes());
  if (head_.erased >= head_.first || head_.weight > 2 * needed + least_wasted_weight) rewrite(link);
  if (head_.first == 1) return;
  const auto unneeded = bson::object(id_field, bson::object("$lt", head_.first));
  if (link.find_one(name_, unneeded, bson::object("projection", bson::object(id_field, 1))))
    link.delete_many(name_, unneeded, {});
}

// It appends the present labels of all nodes. Other writers may append between its documents. Each
// of its own has the labels as they are then.
void LabelLog::rewrite(Link& link) {
  std::optional<std::string> past;
  std::optional<Head> before;
  for (bool is_last = false; !is_last;) {
    LabelTable::Entries entries;
    table_->visit({past}, link.job(), [&entries](const LabelTable::Entry& entry) {
      entries.add(entry);
      return entries.bytes() < usual_entry_bytes;
    });
    if (!past) before = head_;
    auto head = head_.followed_by(entries);
    const bool ends = entries.bytes() < usual_entry_bytes;
    if (ends && before->number >= head.first) {
      head.first = before->number + 1;
      head.weight = static_cast<std::int64_t>(table_->bytes()) +
                    (head.number - before->number) * weight_of_document;
    }
    if (!try_insert(link, head, entries)) continue;
    is_last = ends;
    if (!ends) past = entries[entries.size() - 1].node;
  }
}

}  // namespace riffle::store
