#include "riffle/store/maintain/transfer.hpp"

#include <fmt/format.h>

#include "store/storage/archive/write_archive.hpp"
#include "store/summary/compare_pack.hpp"

namespace riffle::store {
namespace {

// A transaction holds its documents against other writers, and the checkpoint stands still.
constexpr std::size_t reports_in_transfer = 10'000;
constexpr std::size_t bytes_in_transfer = 8 * mebibyte;
constexpr Duration transfer_time{250};

bson::Document statement_for(std::string_view id, bson::View update) {
  return bson::object("q", bson::object(id_field, id), "u", update);
}

}  // namespace

class Transfer::Transaction {
public:
  Transaction(const Step& step, MongoSession& session, Transfer& transfer, Instant now)
      : step_(step),
        session_(session),
        transfer_(transfer),
        now_(now),
        documents_(step.collection.stored_documents(session.with({}))),
        archive_(Archive{step.link, step.collection, *step.collection.definition}.in(session)),
        place_(transfer.place_) {}

  void run() {
    const auto& days = transfer_.days_;
    for (; days_done_ < days.size() && has_room(); ++days_done_) {
      transfer_.present_ = days_done_;
      const auto day = archive_.find_day(step_.link, days[days_done_]);
      if (day && is_wanted(*day) && !move(*day)) break;
      place_ = {};
    }
    write();
  }

  /// Once it has been committed.
  void finish() {
    auto& days = transfer_.days_;
    days.erase(days.begin(), days.begin() + static_cast<std::ptrdiff_t>(days_done_));
    transfer_.place_ = place_;
    for (const auto& [node, slot] : outdated_) step_.writes.mark(node, slot, wall_time());
  }

private:
  bool is_archiving() const { return transfer_.direction_ == Direction::to_archive; }

  bool has_room() const {
    return reports_ < reports_in_transfer && bytes_ < bytes_in_transfer &&
           (reports_ == 0 || Clock::now() - began_ < transfer_time);
  }

  bool is_wanted(const StoredDay& day) const {
    const auto& entry = *day.archive;
    if (!is_archiving()) return entry.has_archived_rows(archive_.identity) || !entry.seal;
    return day.is_packed && !day.due && entry.seal && entry.seal->time + transfer_.delay_ <= now_ &&
           !entry.is_restored(archive_.identity) && archive_.times().contains(day.summary.day);
  }

  /// Returns whether it has finished with the day.
  bool move(const StoredDay& day) {
    const auto revision = day.archive->revision;
    if (place_.revision != revision) place_.from = first_time;
    place_.revision = revision + 1;
    std::int64_t gained = 0;
    bool is_outdated = false;
    const auto move_pack = [&](ArchivedPack& pack) {
      if (pack.span().from < place_.from) return true;
      if (!has_room() && reports_ > 0) return false;
      place_.from = pack.span().to;
      if (!is_archiving()) {
        put_back(day, pack);
        return true;
      }
      is_outdated = !try_archive(day, pack);
      if (!is_outdated) gained += static_cast<std::int64_t>(pack.size() - pack.archived().count());
      return !is_outdated;
    };
    bool is_whole = false;
    try {
      is_whole =
          visit_packs(step_.link, archive_, day, {.from = place_.from}, Order::asc, move_pack);
    } catch (const Damaged&) {
      if (!is_archiving()) throw;
      is_outdated = true;
    }
    if (is_outdated) outdated_.emplace_back(day.node, day.summary.times_of(0));
    update_entry(day, is_whole && !is_archiving() ? -day.archive->reports : gained, is_whole);
    return is_whole || is_outdated;
  }

  /// False unless the documents in its span are just those that it has, and all that it has copies
  /// of. It is decoded for that.
  bool try_archive(const StoredDay& day, ArchivedPack& pack) {
    const auto found = compare_with_documents(step_.link, documents_, day.node, pack);
    reports_ += pack.size();
    bytes_ += found.bytes;
    if (!found.has_every_document || !(found.with_document | pack.archived()).all()) return false;
    for (const auto& filter : found.filters)
      deletes_.push_back(bson::object("q", filter, "limit", 0));
    deleted_ += static_cast<std::int64_t>(found.with_document.count());
    updates_.push_back(
        statement_for(pack.id(), bson::object("$set", bson::object(archived_rows_member, true),
                                              "$unset", bson::object(sealed_for_member, true))));
    return true;
  }

  void put_back(const StoredDay& day, ArchivedPack& pack) {
    reports_ += pack.size();
    if (pack.archived().none()) return;
    const auto rows = pack.archived() -
                      compare_with_documents(step_.link, documents_, day.node, pack).with_document;
    std::vector<bson::Document> documents;
    for (auto row = rows.find_first(); row != RowSet::npos; row = rows.find_next(row))
      bytes_ += documents.emplace_back(pack.stored(row)).view().bytes().size();
    insert_documents(session_, step_.collection, documents);
    bson::Builder update;
    update.add("$unset", bson::object(archived_rows_member, true));
    if (!day.has_own_pack())
      update.add("$set", bson::object(sealed_for_member, archive_.identity.view().find(id_field)));
    updates_.push_back(statement_for(pack.id(), update.view()));
  }

  void update_entry(const StoredDay& day, std::int64_t gained, bool is_whole) {
    using bson::object;
    const auto reports = day.archive->reports + gained;
    bson::Builder set;
    bson::Builder unset;
    set.add_compact("revision", day.archive->revision + 1);
    if (reports > 0) {
      set.add_compact("archived", reports);
    } else {
      unset.add("archived", true);
    }
    if (is_whole && is_archiving()) {
      add_pairs(unset, "sealed", true, "sealed_for", true);
      other_packs_.push_back(object("q", filter_of_other_packs(day), "limit", 0));
    } else if (is_whole) {
      add_pairs(set, "sealed", now_, "sealed_for", archive_.identity.view().find(id_field));
    }
    const auto removal = unset.view().empty() ? std::nullopt : std::optional{unset.view()};
    updates_.push_back(statement_for(day_id(day.node, day.summary.day),
                                     object("$set", set.view(), "$unset", removal)));
    step_.progress.count_archived(day, gained);
  }

  void write() {
    const auto& collection = step_.collection;
    std::int64_t deleted = 0;
    for (const auto& command : write_commands("delete", collection.name(), "deletes", deletes_))
      deleted += session_.write(bson::concat(command, collection.command_options));
    if (deleted != deleted_) {
      throw Error{Code::internal,
                  fmt::format("moving {} reports to the archive would have deleted {} documents",
                              deleted_, deleted)};
    }
    for (const auto& command : write_commands("update", step_.companion(), "updates", updates_))
      session_.write(command);
    for (const auto& command : write_commands("delete", step_.companion(), "deletes", other_packs_))
      session_.write(command);
  }

  const Step& step_;
  MongoSession& session_;
  Transfer& transfer_;
  Instant now_;
  Collection documents_;
  Archive archive_;
  Clock::time_point began_ = Clock::now();

  Place place_;
  std::size_t days_done_ = 0;
  std::size_t reports_ = 0;
  std::size_t bytes_ = 0;
  /// Nodes, and the first slots of their days.
  std::vector<std::pair<std::string, Window>> outdated_;

  // Statements: for documents, and for the companion.
  std::vector<bson::Document> deletes_;
  std::int64_t deleted_ = 0;
  std::vector<bson::Document> updates_;
  std::vector<bson::Document> other_packs_;
};

void Transfer::advance(const Step& step, Instant now) {
  // Without the UUID check, another collection may have taken the name.
  if (step.collection.command_options.view().empty()) step.collection.check_still_there(step.link);
  std::optional<Transaction> transaction;
  step.commit_with(
      [&](MongoSession& session) { transaction.emplace(step, session, *this, now).run(); });
  transaction->finish();
  if (!step.writes.empty()) step.commit();
}

std::string Transfer::drop_failed_day() {
  const auto failed = days_.begin() + static_cast<std::ptrdiff_t>(present_);
  auto id = std::move(*failed);
  days_.erase(failed);
  if (present_ == 0) place_ = {};
  return id;
}

}  // namespace riffle::store
