#include "riffle/store/maintain/step.hpp"

#include "riffle/base/text.hpp"
#include "riffle/model/definition.hpp"
#include "store/maintain/day_builder.hpp"

namespace riffle::store {
namespace {

/// Forgetting a stale day costs only a needless write.
constexpr std::size_t most_days_remembered = 400'000;

/// A statement is at most a day of `DayBuilder::most_bytes`, and a command may have 16 MiB.
constexpr std::size_t bytes_in_write_command = 4 * mebibyte;

void add_commands(std::vector<bson::Document>& commands, const std::string& verb,
                  const std::string& companion, const std::vector<bson::Document>& statements) {
  for (auto next = statements.begin(); next != statements.end();) {
    bson::Builder some;
    while (next != statements.end() && some.view().bytes().size() < bytes_in_write_command)
      some.push(*next++);
    commands.push_back(bson::object(verb, companion, verb + 's', some.array()));
  }
}

constexpr std::int64_t rows_between_renewals = 1'000;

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
  auto key = key_of(day.node, day.summary.day);
  stale_.erase(key);
  if (day.due && day.due != never_due) remember(std::move(key), {*day.stale_from});
  if (day.stale_from || day.summary.has_rows()) {
    add(updates_, replacement_by(day, made_from));
  } else {
    remove(day_id(day.node, day.summary.day));
  }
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

std::vector<bson::Document> DayWrites::take_commands() {
  std::vector<bson::Document> commands;
  add_commands(commands, "update", companion_, std::exchange(updates_, {}));
  add_commands(commands, "delete", companion_, std::exchange(deletes_, {}));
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
  using bson::object;
  const auto check = [](bool was_found, const char* what) {
    if (!was_found) throw Error{Code::unavailable, fmt::format("{} has changed", what)};
  };
  const auto filter = object(id_field, state_id, "beat", version);
  const auto update = object("$set", object("beat", version + 1, "progress", progress.encode()));
  const auto commands = writes.take_commands();
  lease.keep_alive();
  if (commands.empty() && definition_update.empty()) {
    check(link.update_one(companion(), filter, update, link.majority_write()), "the state");
  } else {
    link.job().checkpoint();
    auto& session = lease.session();
    session.transact([&] {
      const auto statements = bson::array(object("q", filter, "u", update));
      check(session.write(object("update", companion(), "updates", statements)) > 0, "the state");
      for (const auto& command : commands) session.write(command);
      if (!definition_update.empty()) check(session.write(definition_update) > 0, "the definition");
    });
  }
  ++version;
}

void Step::commit_summaries() const {
  // Without the UUID check, another collection of the same name may have been read.
  if (collection.command_options.view().empty()) collection.check_still_there(link);
  commit();
}

Collection Step::as_of_checkpoint() const {
  bson::Builder command_options;
  command_options.add_all(collection.command_options);
  command_options.add_all(majority_read(progress.checkpoint.cluster_time()));
  auto seen = collection;
  seen.command_options = command_options.document();
  return seen;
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
  // This server's clock may be behind MongoDB's, which the horizon follows.
  const auto open_from =
      std::max(policy().summaries->slot_at(wall_time()).from, policy().expiry.horizon);
  DayBuilder builder{collection.layout->shape(), std::move(day),
                     std::max(kept.stats_before, range.window.from), open_from,
                     [this](const bson::Document& pack) {
                       if (writes.is_full()) commit_summaries();
                       writes.store_pack(pack);
                     }};
  if (!kept.pack.view().empty()) builder.add_packed(codec::Pack{kept.pack}, kept.rows_before);
  std::int64_t rows = 0;
  for (std::int64_t read = 1; row != nullptr && row->lies_in(range);
       row = stream.next_with_place(), ++read) {
    builder.add(*row);
    if (row->location.fits()) ++rows;
    if (read % rows_between_renewals == 0) lease.keep_alive();
  }
  day = std::move(builder).finish();
  if (day.due == never_due) {
    log.write(log::Level::warning,
              fmt::format("the day from {} of node {} in {} has too many fields for a summary, so "
                          "it is read as rows",
                          to_text(range.window.from), cite(node), cite(collection.name())));
  }

  return rows;
}

}  // namespace riffle::store
