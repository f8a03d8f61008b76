#include "riffle/store/summary/stored_day.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "riffle/base/error.hpp"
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

}  // namespace

StoredDay StoredDay::decode(bson::View document) {
  const auto day = document.date("day");
  const Duration every{document.find("every") ? document.integer("every") : day_length.count()};
  if (!day || !SummarySettings::can_be_slot(every)) {
    throw Error{Code::internal,
                fmt::format("the summary {} is damaged", cite(document.text(id_field)))};
  }
  StoredDay stored{.node = std::string{document.text("node")},
                   .summary = {*day, every},
                   .stale_from = document.date("stale_from"),
                   .due = document.date("due"),
                   .build = document.integer("build")};
  for (std::size_t slot = 0; const auto& count : document.members("rows")) {
    stored.summary.rows.at(slot++) = count.number().value().integer();
  }
  for (const auto& slot : document.members("live"))
    stored.live.set(slot.number().value().integer());
  for (const auto& [key, part] : parts_of_stats) {
    for (const auto& field : document.members(key)) {
      stored.summary.stats[std::string{field.members().text("path")}].*part =
          field.members().binary("runs");
    }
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
  for (const auto& [key, part] : parts_of_stats) {
    bson::Builder fields;
    for (const auto& [path, stats] : summary.stats) {
      if (!(stats.*part).empty())
        fields.push(
            bson::object("path", path, "runs", bson::Binary{BSON_SUBTYPE_BINARY, stats.*part}));
    }
    stored.add(key, fields.array());
  }
  return stored.document();
}

// No node has a tab, nor any character that sorts before it.
std::string day_id(std::string_view node, Instant day) {
  const auto time = to_text(day);
  return fmt::format("{}\t{}", node, time.substr(0, time.find('T')));
}

bson::Document filter_of_days(std::span<const NodeWindow> ranges) {
  bson::Builder nodes;
  auto times = ranges.front().window;
  for (const auto& [node, window] : ranges) {
    nodes.push(node);
    times = times.joined_with(window);
  }
  return bson::object("node", bson::object("$in", nodes.array()), "day",
                      bson::object("$gte", start_of_day(times.from), "$lt", times.to));
}

bson::Document projection_of_slots() {
  return bson::object("node", 1, "day", 1, "every", 1, "stale_from", 1, "rows", 1, "live", 1);
}

bson::Document filter_of_unchanged(const StoredDay& day) {
  bson::Builder filter;
  filter.add(id_field, day_id(day.node, day.summary.day));
  filter.add("due", day.due ? bson::object("$eq", *day.due) : bson::object("$exists", false));
  if (day.summary.has_rows()) filter.add("rows", encode_rows(day.summary));
  return filter.document();
}

bson::Document replacement_by(const StoredDay& day, const StoredDay* made_from) {
  if (made_from != nullptr)
    return bson::object("q", filter_of_unchanged(*made_from), "u", day.encode());
  return bson::object("q", bson::object(id_field, day_id(day.node, day.summary.day)), "u",
                      day.encode(), "upsert", true);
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
