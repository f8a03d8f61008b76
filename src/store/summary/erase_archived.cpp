#include "store/summary/erase_archived.hpp"

#include <algorithm>
#include <map>

#include "riffle/codec/pack/builder.hpp"
#include "store/storage/archive/write_archive.hpp"
#include "store/summary/compare_pack.hpp"

namespace riffle::store {
namespace {

constexpr std::int32_t days_in_erasure = 50;
/// No report is stored at such an attempt, so none has the `_id` that it derives.
constexpr unsigned attempt_of_marker = 1U << 31U;

/// One transaction, which takes rows out of a few days of one node.
class DayEraser {
public:
  DayEraser(Link& link, MongoSession& session, const Collection& collection, const Archive& archive,
            const ArchiveErasure& erasure, Window times)
      : link_(link),
        session_(session),
        collection_(collection),
        documents_(collection.stored_documents(session.with({}))),
        archive_(archive.in(session)),
        erasure_(erasure),
        times_(times) {}

  /// Erases in the days from `from` on, and returns where the next transaction is to begin.
  Instant erase(const std::string& node, Instant from) {
    using bson::object;
    const auto last = std::min(times_.to, archive_.edge.before) - Duration{1};
    const auto ids = object("$gte", day_id(node, from), "$lte", day_id(node, last));
    const auto options =
        object("sort", object(id_field, 1), "limit", days_in_erasure, "batchSize", 8);
    std::vector<StoredDay> days;
    std::size_t bytes = 0;
    link_.find(archive_.companion(), object(id_field, ids, "order", object("$exists", true)),
               bson::concat(options, archive_.days.command_options), [&](bson::View stored) {
                 days.push_back(StoredDay::decode(stored));
                 bytes += stored.bytes().size() + days.back().packs.size() * 64 * kibibyte;
                 return bytes < DocumentSizes::reply_bytes;
               });
    for (auto& day : days) erase_in(day);
    if (!erasure_.dry_run) write();
    return days.empty() ? end_of_time : days.back().summary.times().to;
  }

  std::int64_t erased() const { return erased_; }

private:
  void erase_in(StoredDay& day) {
    const bool is_whole = !erasure_.report && times_.covers(day.summary.times());
    bool is_changed = is_whole && (day.has_own_pack() || !day.packs.empty());
    if (day.has_own_pack()) {
      auto rest = without_rows(day, day.pack, true);
      is_changed |= rest.has_value();
      if (rest) day.pack = std::move(*rest);
    }
    is_changed |= erase_in_other_packs(day, is_whole);
    if (!is_changed) return;
    if (is_whole) day.packs.clear();
    ++day.archive->revision;
    day.stale_from = day.summary.day;
    day.due = wall_time() + quiet_time;
    replace(day.encode());
  }

  /// Also in those that the day no longer refers to, which are kept for the sake of dumps. Each
  /// keeps its `_id` for the same reason.
  bool erase_in_other_packs(StoredDay& day, bool is_whole) {
    using bson::object;
    if (day.packs.empty() && !day.archive->seal && day.is_packed) return false;
    std::map<std::string, PackReference*, std::less<>> present;
    for (std::size_t i = 0; i < day.packs.size(); ++i)
      present.emplace(day.pack_id(i), &day.packs[i]);
    const auto all =
        filter_of_other_packs({.node = day.node, .summary = {day.summary.day, day_length}});
    bool is_changed = false;
    const auto options = bson::concat(object("batchSize", 8), archive_.days.command_options);
    link_.find(archive_.companion(), all, options, [&](bson::View holder) {
      if (!holder.find(codec::Pack::head_member)) return true;
      const auto reference = present.find(holder.text(id_field));
      const auto rest = without_rows(day, holder, reference != present.end());
      if (rest && reference != present.end()) reference->second->bytes = 0;
      is_changed |= rest.has_value();
      if (rest && !is_whole) {
        replace(bson::concat(object(id_field, holder.text(id_field), "of", day.node, "day",
                                    day.summary.day, "build", day.build),
                             *rest));
      }
      return true;
    });
    if (is_whole) deletes_.push_back(object("q", all, "limit", 0));
    return is_changed;
  }

  /// The members of the pack that is left, if that is another. A damaged pack can only go whole.
  std::optional<bson::Document> without_rows(const StoredDay& day, bson::View holder,
                                             bool is_present) try {
    link_.job().checkpoint();
    ArchivedPack pack{archive_, day, holder};
    const auto erased = rows_to_erase(pack);
    if (erased.none()) return std::nullopt;
    if (is_present) count(day, pack, erased & pack.archived());
    if (erased.all() || erasure_.dry_run) return bson::Document{};
    codec::PackBuilder builder{archive_.layout->shape()};
    PackCheck check;
    RowSet archived;
    for (std::size_t row = 0; row < pack.size(); ++row) {
      if (erased[row]) continue;
      const auto document = pack.stored(row);
      builder.add(document, pack.times()[row]);
      check.add(document);
      archived.push_back(pack.archived()[row]);
    }
    const auto rest = builder.finish();
    check.require_all_in(rest);
    return bson::concat(rest, encode_archived_rows(archived),
                        bson::object(sealed_for_member, holder.find(sealed_for_member)));
  } catch (const Damaged&) {
    if (!is_present || times_.covers(day.summary.times())) return bson::Document{};
    throw Damaged{describe_damage(day)};
  }

  RowSet rows_to_erase(ArchivedPack& pack) const {
    RowSet rows(pack.size());
    if (erasure_.report) {
      if (const auto row = pack.find(*erasure_.report)) rows.set(*row);
      return rows;
    }
    for (std::size_t row = 0; row < pack.size(); ++row)
      rows[row] = times_.contains(pack.times()[row]);
    return rows;
  }

  void count(const StoredDay& day, ArchivedPack& pack, RowSet archived) {
    if (archived.none()) return;
    archived -= compare_with_documents(link_, documents_, day.node, pack).with_document;
    erased_ += static_cast<std::int64_t>(archived.count());
    if (!first_ && archived.any())
      first_ = Report{day.node, pack.times()[archived.find_first()], wall_time(),
                      std::string{bson::View{}.bytes()}};
  }

  void replace(const bson::Document& stored) {
    updates_.push_back(
        bson::object("q", bson::object(id_field, stored.view().text(id_field)), "u", stored));
  }

  void write() {
    for (const auto& command : write_commands("update", archive_.companion(), "updates", updates_))
      session_.write(command);
    for (const auto& command : write_commands("delete", archive_.companion(), "deletes", deletes_))
      session_.write(command);
    if (!first_) return;
    // Other servers follow only the collection itself, so this is how they hear of it.
    const auto& layout = *collection_.layout;
    const auto marker = layout.to_document(*first_, OnConflict::reject, attempt_of_marker);
    insert_documents(session_, collection_, {&marker, 1});
    const auto statement =
        bson::object("q", layout.filter_of_report(layout.flatten(marker)), "limit", 0);
    session_.write(bson::object("delete", collection_.name(), "deletes", bson::array(statement)));
  }

  Link& link_;
  MongoSession& session_;
  const Collection& collection_;
  Collection documents_;
  Archive archive_;
  const ArchiveErasure& erasure_;
  Window times_;

  std::vector<bson::Document> updates_;
  std::vector<bson::Document> deletes_;
  std::int64_t erased_ = 0;
  /// An empty report in the place of the first archived one that it erases.
  std::optional<Report> first_;
};

/// For each node that has any: its first day in the archive within the times across the ranges.
std::map<std::string, Instant> first_days(Link& link, const Archive& archive,
                                          std::span<const NodeWindow> ranges) {
  using bson::object;
  const auto pipeline = bson::array(
      object("$match",
             bson::concat(filter_of_days(ranges), object("order", object("$exists", true)))),
      object("$group", object(id_field, "$node", "day", object("$min", "$day"))));
  std::map<std::string, Instant> days;
  link.aggregate(archive.companion(), pipeline, archive.days.command_options,
                 [&](bson::View first) {
                   days.emplace(first.text(id_field), first.date("day").value());
                   return true;
                 });
  return days;
}

}  // namespace

std::int64_t erase_archived(Link& link, const Collection& collection,
                            const ArchiveErasure& erasure) {
  if (erasure.ranges.empty()) return 0;
  std::int64_t erased = 0;
  with_archive(link, collection, [&](const Archive* archive) {
    if (erasure.dry_run) erased = 0;
    if (archive == nullptr || !times_across(erasure.ranges).overlaps(archive->times())) return;
    MongoSession session{link, SessionMark::erasure};
    const auto days = first_days(link, *archive, erasure.ranges);
    for (const auto& range : erasure.ranges) {
      const auto first = days.find(std::string{range.node});
      if (first == days.end()) continue;
      const auto times = range.window.within(archive->times());
      for (auto from = std::max(first->second, times.from); from < times.to;) {
        std::optional<DayEraser> eraser;
        Instant next;
        session.transact([&] {
          next = eraser.emplace(link, session, collection, *archive, erasure, range.window)
                     .erase(first->first, from);
        });
        erased += eraser->erased();
        from = next;
      }
    }
  });
  return erased;
}

}  // namespace riffle::store
