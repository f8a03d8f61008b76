#include "riffle/store/maintain/step.hpp"

#include <boost/scope/scope_fail.hpp>

#include "riffle/base/text.hpp"
#include "riffle/model/definition.hpp"
#include "store/maintain/day_builder.hpp"
#include "store/storage/archive/archived_pack.hpp"

namespace riffle::store {
namespace {

/// Forgetting a stale day costs only a needless write.
constexpr std::size_t most_days_remembered = 400'000;

constexpr std::int64_t rows_between_renewals = 1'000;

void check_unchanged(bool was_found, const char* what) {
  if (!was_found) throw Error{Code::unavailable, fmt::format("{} has changed", what)};
}

bson::Document filter_of_state(const Step& step) {
  return bson::object(id_field, state_id, "beat", step.version);
}

bson::Document next_state(const Step& step) {
  return bson::object("$set",
                      bson::object("beat", step.version + 1, "progress", step.progress.encode()));
}

bool needs_document(const StoredDay& day) {
  return day.stale_from || day.summary.has_rows() || day.archived_reports() > 0;
}

/// Gives a builder a day's archived rows in their places among its documents.
class ArchivedRows {
public:
  ArchivedRows(const Step& step, const StoredDay& day, DayBuilder& builder)
      : step_(step),
        day_(day),
        builder_(builder),
        archive_(step.link, step.collection, *step.collection.definition),
        packs_(step.link, archive_, day) {
    settle();
  }

  /// Adds those that come before the document. Returns whether that stands in the place of one.
  bool add_before(const Row& document) {
    for (; pack_ != nullptr; pass()) {
      std::weak_ordering relation = pack_->times()[row_] <=> document.location.time;
      if (std::is_eq(relation))
        relation = archive_.layout->index().compare(pack_->flat(row_), document.document);
      if (std::is_gt(relation)) return false;
      if (std::is_eq(relation)) {
        pass();
        return true;
      }
      add();
    }
    return false;
  }

  void add_rest() {
    for (; pack_ != nullptr; pass()) add();
  }

  std::int64_t count() const { return count_; }

private:
  void add() { builder_.add({pack_->stored(row_), {day_.node, pack_->times()[row_]}}, true); }

  void pass() {
    ++count_;
    row_ = pack_->archived().find_next(row_);
    settle();
  }

  void settle() {
    while (row_ == RowSet::npos) {
      step_.lease.keep_alive();
      pack_ = packs_.next();
      if (pack_ == nullptr) return;
      row_ = pack_->archived().find_first();
    }
  }

  const Step& step_;
  const StoredDay& day_;
  DayBuilder& builder_;
  Archive archive_;
  DayPacks packs_;
  ArchivedPack* pack_ = nullptr;
  std::size_t row_ = RowSet::npos;
  std::int64_t count_ = 0;
};

}  // namespace

void DayWrites::mark(const std::string& node, Window slot, Instant now, bool is_delete) {
  auto key = key_of(node, slot.from);
  Stale stale{.from = slot.from, .has_delete = is_delete};
  if (const auto found = stale_.find(key); found != stale_.end()) {
    auto& known = found->second;
    if (known.from <= slot.from && (known.has_delete || !is_delete)) {
      if (slot.to <= now) known.changed_late = now;
      return;
    }
    stale.from = std::min(known.from, slot.from);
    stale.has_delete |= known.has_delete;
  }
  add(updates_, stale_mark(node, slot, now, stale.has_delete));
  remember(std::move(key), stale);
}

bool DayWrites::try_postpone(const StoredDay& day, Duration every, Instant now) {
  const auto known = stale_.find(key_of(day.node, day.summary.day));
  if (known == stale_.end() || now - known->second.changed_late >= quiet_time) return false;
  const auto& [from, changed_late, has_delete] = known->second;
  add(updates_, stale_mark(day.node, {from, from + every}, changed_late, has_delete));
  return true;
}

void DayWrites::store(const StoredDay& day, const StoredDay* made_from) {
  note_stored(day);
  if (needs_document(day)) {
    add(updates_, replacement_by(day, made_from));
  } else {
    remove(day_id(day.node, day.summary.day));
  }
}

void DayWrites::store_over_archived(const StoredDay& day, const StoredDay& stored) {
  note_stored(day);
  const auto filter = stored.is_packed ? filter_of_revision(stored) : filter_of_unchanged(stored);
  if (needs_document(day)) {
    add(checked_updates_, bson::object("q", filter, "u", day.encode()));
  } else {
    add(checked_deletes_, bson::object("q", filter, "limit", 1));
  }
}

void DayWrites::note_stored(const StoredDay& day) {
  auto key = key_of(day.node, day.summary.day);
  stale_.erase(key);
  if (day.due && day.due != never_due) remember(std::move(key), {*day.stale_from});
}

void DayWrites::store_pack(const bson::Document& pack) {
  add(updates_, bson::object("q", bson::object(id_field, pack.view().find(id_field)), "u", pack,
                             "upsert", true));
}

void DayWrites::remove_other_packs(const StoredDay& day) {
  add(deletes_, bson::object("q", filter_of_other_packs(day), "limit", 0));
}

void DayWrites::remove(std::string_view id) {
  add(deletes_, bson::object("q", bson::object(id_field, id), "limit", 1));
}

std::vector<DayWrites::Command> DayWrites::take_commands() {
  std::vector<Command> commands;
  const auto take = [&](const std::string& verb, std::vector<bson::Document>& statements,
                        bool must_find) {
    const auto list = verb + 's';
    for (auto& each : write_commands(verb, companion_, list, std::exchange(statements, {}))) {
      const auto count = bson_count_keys(bson::Borrowed{each.view().members(list)}.get());
      commands.push_back({std::move(each), must_find ? std::optional{count} : std::nullopt});
    }
  };
  take("update", checked_updates_, true);
  take("delete", checked_deletes_, true);
  take("update", updates_, false);
  take("delete", deletes_, false);
  bytes_ = 0;
  return commands;
}

void DayWrites::remember(Key key, Stale stale) {
  if (stale_.size() == most_days_remembered) stale_.clear();
  stale_.insert_or_assign(std::move(key), stale);
}

void DayWrites::add(std::vector<bson::Document>& statements, bson::Document statement) {
  bytes_ += statement.view().bytes().size();
  statements.push_back(std::move(statement));
}

void Step::commit(bson::View definition_update) const {
  if (!writes.empty() || !definition_update.empty()) {
    commit_with([definition_update](MongoSession& session) {
      if (!definition_update.empty())
        check_unchanged(session.write(definition_update) > 0, "the definition");
    });
    return;
  }
  lease.keep_alive();
  check_unchanged(link.update_one(companion(), filter_of_state(*this), next_state(*this),
                                  link.majority_write()),
                  "the state");
  ++version;
}

void Step::commit_with(const std::function<void(MongoSession&)>& work) const {
  using bson::object;
  const auto commands = writes.take_commands();
  const auto before = progress;
  const boost::scope::scope_fail take_back{[&] { progress = before; }};
  lease.keep_alive();
  link.job().checkpoint();
  auto& session = lease.session();
  session.transact([&] {
    const auto store_state = [&](bson::View filter) {
      const auto statements = bson::array(object("q", filter, "u", next_state(*this)));
      check_unchanged(session.write(object("update", companion(), "updates", statements)) > 0,
                      "the state");
    };
    progress = before;
    store_state(filter_of_state(*this));
    for (const auto& [command, expected] : commands) {
      const auto found = session.write(command);
      check_unchanged(found == expected.value_or(found), "a day in the archive");
    }
    work(session);
    if (progress.archived != before.archived) store_state(object(id_field, state_id));
  });
  ++version;
}

void Step::commit_summaries() const {
  // Without the UUID check, another collection of the same name may have been read.
  if (collection.command_options.view().empty()) collection.check_still_there(link);
  commit();
}

Collection Step::as_of_checkpoint() const {
  return collection.stored_documents(majority_read(progress.checkpoint.cluster_time()));
}

StoredDay Step::empty_day(const std::string& node, Instant day) const {
  const bool turns_final = final_days().contains(day) ||
                           (policy().has_lasting_summaries() && day < policy().expiry.horizon);
  return {.node = node,
          .summary = {day, policy().summaries->every},
          .build = progress.build,
          .is_packed = !turns_final};
}

std::int64_t Step::summarise(StoredDay& day, const Kept& kept, RowStream& stream,
                             const Row*& row) const {
  const auto node = day.node;
  const NodeWindow range{node, day.summary.times()};
  // This server's clock may be behind MongoDB's, which the horizon and the archive follow.
  const auto open_from = std::max(
      {policy().summaries->slot_at(wall_time()).from, policy().expiry.horizon, archive_days().to});
  const auto seal =
      bson::object(sealed_for_member,
                   day.archive ? collection.listing.identity.view().find(id_field) : std::nullopt);
  DayBuilder builder{collection.layout->shape(), std::move(day),
                     std::max(kept.stats_before, range.window.from), open_from,
                     [this, &seal](const bson::Document& pack) {
                       if (writes.is_full()) commit_summaries();
                       writes.store_pack(bson::concat(pack, seal));
                     }};
  if (!kept.pack.view().empty()) builder.add_packed(codec::Pack{kept.pack}, kept.rows_before);
  builder.reuse(kept.reusable);
  std::optional<ArchivedRows> archived;
  if (kept.archived != nullptr) archived.emplace(*this, *kept.archived, builder);
  std::int64_t rows = 0;
  for (std::int64_t read = 1; row != nullptr && row->lies_in(range);
       row = stream.next_with_place(), ++read) {
    const bool is_archived = archived && row->location.fits() && archived->add_before(*row);
    builder.add({stream.layout().stored_form(row->document), row->location}, is_archived);
    if (row->location.fits()) ++rows;
    if (read % rows_between_renewals == 0) lease.keep_alive();
  }
  if (archived) archived->add_rest();
  day = std::move(builder).finish();
  if (archived && archived->count() != day.archived_reports() &&
      (day.archive || !needs_document(day)))
    throw Error{Code::internal, "a new summary would lack some archived reports"};
  if (day.due == never_due) {
    log.write(log::Level::warning,
              fmt::format("the day from {} of node {} in {} has too many fields for a summary, so "
                          "it is read as rows",
                          to_text(range.window.from), cite(node), cite(collection.name())));
  }

  return rows;
}

}  // namespace riffle::store
