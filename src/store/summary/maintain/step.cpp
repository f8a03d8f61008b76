#include "riffle/store/summary/maintain/step.hpp"

#include "riffle/base/log.hpp"
#include "riffle/base/text.hpp"
#include "riffle/store/summary/maintain/day_builder.hpp"

namespace riffle::store {
namespace {

constexpr std::int64_t rows_between_renewals = 1'000;

}  // namespace

void Step::commit(bson::View definition_update) const {
  using bson::object;
  const auto check = [](bool was_found, const char* what) {
    if (!was_found) throw Error{Code::unavailable, fmt::format("{} has changed", what)};
  };
  const auto filter = object(id_field, state_id, "beat", beat);
  const auto update = object("$set", object("beat", beat + 1, "progress", progress.encode()));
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
  ++beat;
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
  return {.node = node, .summary = {day, policy().summaries->every}, .build = progress.build};
}

std::int64_t Step::summarise(StoredDay& day, RowStream& stream, const Row*& row) const {
  const auto node = day.node;
  const NodeWindow range{node, day.summary.times()};
  // This server's clock may be behind MongoDB's, which the horizon follows.
  const auto open_from =
      std::max(policy().summaries->slot_at(wall_time()).from, policy().expiry.horizon);
  DayBuilder builder{collection.layout->shape(), std::move(day), open_from};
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
