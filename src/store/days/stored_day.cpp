#include "riffle/store/days/stored_day.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>

#include "riffle/base/error.hpp"
#include "riffle/codec/pack/pack.hpp"
#include "riffle/model/definition.hpp"

namespace riffle::store {
namespace {

bson::Array encode_rows(const DaySummary& summary) {
  bson::Builder rows;
  for (const auto count : summary.rows) {
    rows.add_compact(rows.next_index(), static_cast<std::int64_t>(count));
  }
  return rows.array();
}

void add_stats(bson::Builder& stored, const DaySummary& summary) {
  for (const auto& [path, stats] : summary.stats) {
    if (stats.is_format_2) throw std::logic_error{"stats of format 2 are to be stored"};
    for (const auto& [kind, part] : parts_of_stats) {
      if ((stats.*part).empty()) continue;
      stored.add(codec::member_for_path(kind, path),
                 bson::Binary{BSON_SUBTYPE_BINARY, stats.*part});
    }
  }
}

void decode_stats(const bson::Element& member, DaySummary& summary) {
  for (const auto& [kind, part] : parts_of_stats) {
    if (auto path = codec::path_of_member(kind, member.key()))
      summary.stats[std::move(*path)].*part = member.binary().value_or("");
  }
}

void decode_stats_of_format_2(bson::View fields, std::string EncodedStats::* part,
                              DaySummary& summary) {
  for (const auto& field : fields) {
    auto& stats = summary.stats[std::string{field.members().text("path")}];
    stats.*part = field.members().binary("runs");
    stats.is_format_2 = true;
  }
}

bson::Array encode_references(std::span<const PackReference> packs) {
  bson::Builder list;
  for (const auto& [times, bytes, checksum, revision] : packs) {
    list.push(bson::object("from", times.from, "to", times.to, "bytes", bytes, "checksum",
                           std::int64_t{checksum}, "revision",
                           revision > 0 ? std::optional{revision} : std::nullopt));
  }
  return list.array();
}

PackReference decode_reference(bson::View stored) {
  const auto from = stored.date("from");
  const auto to = stored.date("to");
  require_intact(from && to);
  return {{*from, *to},
          stored.integer("bytes"),
          static_cast<std::uint32_t>(stored.integer("checksum")),
          stored.integer("revision")};
}

void add_archive_entry(bson::Builder& stored, const ArchiveEntry& entry) {
  stored.add_all(entry.order);
  stored.add_compact("revision", entry.revision);
  if (entry.reports > 0) stored.add_compact("archived", entry.reports);
  if (const auto& seal = entry.seal)
    add_pairs(stored, "sealed", seal->time, "sealed_for", seal->collection.view().find(id_field));
  stored.add_all(entry.ids);
}

ArchiveEntry decode_archive_entry(bson::View stored) {
  ArchiveEntry entry{.order = bson::object("order", stored.find("order")),
                     .revision = stored.integer("revision"),
                     .reports = stored.integer("archived"),
                     .ids = bson::object("lowest_id", stored.find("lowest_id"), "highest_id",
                                         stored.find("highest_id"))};
  if (const auto sealed = stored.date("sealed"))
    entry.seal = {*sealed, bson::object(id_field, stored.find("sealed_for"))};
  return entry;
}

/// Fleets have many days, so each is read in one pass.
void decode_member(const bson::Element& member, StoredDay& day) {
  const auto key = member.key();
  if (key == "rows") {
    for (std::size_t slot = 0; const auto& count : member.members()) {
      require_intact(slot < day.summary.rows.size());
      day.summary.rows[slot++] =
          count.is(BSON_TYPE_INT32) ? count.as<std::int32_t>() : count.number().value().integer();
    }
  } else if (key == "packed") {
    day.is_packed = true;
  } else if (key == "node") {
    day.node = member.text().value_or("");
  } else if (key == "stale_from") {
    day.stale_from = member.date();
  } else if (key == "due") {
    day.due = member.date();
  } else if (key == "build") {
    day.build = member.number().value().integer();
  } else if (key == "packs") {
    for (const auto& each : member.members()) day.packs.push_back(decode_reference(each.members()));
  } else if (key == "live") {
    for (const auto& slot : member.members()) day.live.set(slot.number().value().integer());
  } else if (key == "totals" || key == "details") {
    decode_stats_of_format_2(member.members(),
                             key == "totals" ? &EncodedStats::totals : &EncodedStats::details,
                             day.summary);
  } else {
    decode_stats(member, day.summary);
  }
}

bson::Document filter_of_nodes(std::string_view node_field, std::span<const NodeWindow> ranges) {
  bson::Builder nodes;
  for (const auto& range : ranges) nodes.push(range.node);
  const auto times = times_across(ranges);
  return bson::object(node_field, bson::object("$in", nodes.array()), "day",
                      bson::object("$gte", start_of_day(times.from), "$lt", times.to));
}

}  // namespace

StoredDay StoredDay::decode(bson::View document) {
  const auto day = document.date("day");
  const Duration every{document.find("every") ? document.integer("every") : day_length.count()};
  if (!day || !SummarySettings::can_be_slot(every))
    throw Damaged{fmt::format("the summary {} is damaged", cite(document.text(id_field)))};
  StoredDay stored{.summary = {*day, every}};
  for (const auto& member : document) {
    if (member.key() == codec::Pack::head_member) stored.pack = bson::Document{document};
    if (member.key() == "order") stored.archive = decode_archive_entry(document);
    if (!codec::Pack::is_member(member.key())) decode_member(member, stored);
  }
  return stored;
}

bson::Document StoredDay::encode() const {
  bson::Builder stored;
  add_pairs(stored, id_field, day_id(node, summary.day), "node", node, "day", summary.day);
  add_pairs(stored, "every", summary.every.count(), "build", build, "stale_from", stale_from, "due",
            due);
  stored.add("rows", encode_rows(summary));
  if (live.any()) {
    bson::Builder slots;
    for (std::size_t slot = 0; slot < live.size(); ++slot) {
      if (live[slot]) slots.push(static_cast<std::int32_t>(slot));
    }
    stored.add("live", slots.array());
  }
  add_stats(stored, summary);
  if (is_packed && !archive) stored.add("packed", true);
  if (is_packed && archive) stored.add("packed", "archive");
  if (archive) add_archive_entry(stored, *archive);
  for (const auto& member : pack.view()) {
    if (codec::Pack::is_member(member.key())) stored.add(member.key(), member);
  }
  if (!packs.empty()) stored.add("packs", encode_references(packs));
  return stored.document();
}

std::string StoredDay::pack_id(std::size_t number) const {
  const auto& pack = packs[number];
  const auto id = fmt::format("{}\t{:05}-{:08x}", day_id(node, summary.day), number, pack.checksum);
  return pack.revision == 0 ? id : fmt::format("{}-{}", id, pack.revision);
}

bson::Document encode_archived_rows(const RowSet& rows) {
  if (rows.none()) return {};
  if (rows.all()) return bson::object(archived_rows_member, true);
  std::string bytes;
  to_block_range(rows, std::back_inserter(bytes));
  return bson::object(archived_rows_member, bson::Binary{BSON_SUBTYPE_BINARY, bytes});
}

RowSet decode_archived_rows(bson::View stored, std::size_t rows) {
  RowSet archived(rows);
  const auto member = stored.find(archived_rows_member);
  if (!member) return archived;
  const auto bytes = member->binary();
  if (!bytes) return archived.set();
  require_intact(bytes->size() == archived.num_blocks());
  archived.clear();
  archived.append(bytes->begin(), bytes->end());
  archived.resize(rows);
  return archived;
}

// It has no `node`, so that whatever asks for a node's days passes over it.
bson::Document encode_last_pack(const StoredDay& day, bson::View pack) {
  return bson::concat(bson::object(id_field, day.pack_id(day.packs.size() - 1), "of", day.node,
                                   "day", day.summary.day, "build", day.build),
                      pack);
}

bson::Document filter_of_other_packs(const StoredDay& day) {
  const auto id = day_id(day.node, day.summary.day);
  bson::Builder kept;
  for (std::size_t number = 0; number < day.packs.size(); ++number) kept.push(day.pack_id(number));
  return bson::object(id_field, bson::object("$gt", id, "$lt", id + '\n', "$nin", kept.array()));
}

// No node has a tab, nor any character that sorts before it.
std::string day_id(std::string_view node, Instant day) {
  const auto time = to_text(day);
  return fmt::format("{}\t{}", node, time.substr(0, time.find('T')));
}

bson::Document filter_of_days(std::span<const NodeWindow> ranges) {
  return filter_of_nodes("node", ranges);
}

bson::Document filter_of_packs(std::span<const NodeWindow> ranges) {
  return filter_of_nodes("of", ranges);
}

bson::Document projection_of_slots() {
  return bson::object("node", 1, "day", 1, "every", 1, "stale_from", 1, "rows", 1, "live", 1,
                      "packed", 1);
}

bson::Document filter_of_unchanged(const StoredDay& day) {
  bson::Builder filter;
  filter.add(id_field, day_id(day.node, day.summary.day));
  filter.add("due", day.due ? bson::object("$eq", *day.due) : bson::object("$exists", false));
  if (day.summary.has_rows()) filter.add("rows", encode_rows(day.summary));
  filter.add("revision", day.archive ? bson::object("$eq", day.archive->revision)
                                     : bson::object("$exists", false));
  return filter.document();
}

bson::Document filter_of_revision(const StoredDay& day) {
  return bson::object(id_field, day_id(day.node, day.summary.day), "revision",
                      day.archive->revision);
}

bson::Document replacement_by(const StoredDay& day, const StoredDay* made_from) {
  if (made_from != nullptr)
    return bson::object("q", filter_of_unchanged(*made_from), "u", day.encode());
  const auto filter = bson::object(id_field, day_id(day.node, day.summary.day), "order",
                                   bson::object("$exists", false));
  return bson::object("q", filter, "u", day.encode(), "upsert", true);
}

// It is due once its first stale slot has ended, and the day has then been quiet. One that was too
// large waits for the end of the day.
bson::Document stale_mark(std::string_view node, Window slot, Instant now, bool is_delete) {
  using bson::array;
  using bson::object;
  const auto marked = object("node", object("$literal", node), "day", start_of_day(slot.from),
                             "stale_from", object("$min", array("$stale_from", slot.from)));
  const auto end_of_wait = object(
      "$cond", array(object("$eq", array("$due", never_due)), start_of_day(slot.from) + day_length,
                     object("$add", array("$stale_from", slot.length().count()))));
  const auto waits_until = object("$max", is_delete ? array(now) : array(now, end_of_wait));
  const auto due = object("$add", array(waits_until, quiet_time.count()));
  return object("q", object(id_field, day_id(node, slot.from)), "u",
                array(object("$set", marked), object("$set", object("due", due))), "upsert", true);
}

}  // namespace riffle::store
