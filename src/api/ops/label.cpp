#include <algorithm>

#include <fmt/core.h>

#include "api/arguments/selection.hpp"
#include "riffle/api/op.hpp"
#include "riffle/api/ops/put.hpp"
#include "riffle/api/responder.hpp"

namespace riffle::api {
namespace {

using FailedChange = engine::Put::Failure;

std::optional<std::string> read_label_value(json::Value value) {
  if (value.is(json::Kind::null)) return std::nullopt;
  if ((value.is(json::Kind::string) || value.is_integer()) && value.text().size() <= label_bytes)
    return std::string{value.text()};
  throw bad_field(
      fmt::format("set.{}", value.key()),
      fmt::format("must be a string of up to {} bytes, an integer, or null to remove it",
                  label_bytes));
}

LabelChange read_label_change(const Arguments& source, const Request& request) {
  const auto within_time = [&](std::string_view field) {
    const auto time = source.time(field, request.times, TimeUse::bound);
    return time ? std::optional{std::clamp(*time, first_time, end_of_time)} : std::nullopt;
  };
  LabelChange change{.node = read_node(required(source.find("node"), "node"), "node"),
                     .from = within_time("from"),
                     .to = within_time("to").value_or(end_of_time)};
  if (change.from.value_or(first_time) >= change.to) throw bad_field("from", "must be before to");
  const auto set = required(source.object("set"), "set");
  if (set.size() == 0) throw bad_field("set", "must have a label");
  if (set.size() > most_label_names) {
    throw Error{Code::too_large,
                fmt::format("set has {} names; the limit is {}", set.size(), most_label_names),
                "set"};
  }
  if (const auto name = set.repeated_key())
    throw bad_field("set", fmt::format("has {} twice", cite(*name)));
  change.set.reserve(set.size());
  for (const auto member : set) {
    check_label_name(member.key(), "set");
    change.set.emplace_back(member.key(), read_label_value(member));
  }
  return change;
}

/// The changes of one request, and what has become of them.
struct LabelBatch {
  std::vector<LabelChange> changes;
  /// The place of each of those in the request.
  std::vector<std::size_t> indexes;
  std::vector<FailedChange> failures;
  std::size_t total = 0;
};

LabelBatch read_label_batch(json::Value items, const Request& request) {
  for (const auto* field : {"node", "set", "from", "to"}) {
    if (request.arguments.find(field)) throw bad_field(field, "cannot be given with changes");
  }
  LabelBatch batch;
  for (const auto item : items) {
    try {
      if (!item.is(json::Kind::object)) throw bad_field("changes", "must hold objects");
      const Arguments source{item};
      source.allow_only({"node set from to"});
      batch.changes.push_back(read_label_change(source, request));
      batch.indexes.push_back(batch.total);
    } catch (const Error& error) {
      batch.failures.push_back({batch.total, error});
    }
    ++batch.total;
  }
  return batch;
}

/// Like a put, it creates the collection if there is none.
Task<std::vector<LabelOutcome>> store_changes(Client& client, const Request& request,
                                              std::vector<LabelChange> changes) {
  const auto use =
      client.engine().settings.auto_create ? store::Use::write_or_create : store::Use::write;
  auto work = [&store = client.engine().store, name = request.collection, use,
               changes = std::move(changes)](store::Link& link) {
    return store.catalog.with(link, name, use, [&](const store::CollectionPtr& collection) {
      return store.labels.change(link, *collection, changes);
    });
  };
  return client.run(Priority::long_running, request.deadline, std::move(work));
}

}  // namespace

Task<> handlers::label(Client& client, const Request& request, Responder& responder) {
  const auto items =
      request.arguments.list("changes", request.limits.batch_reports, "batch_reports");
  auto batch = items ? read_label_batch(*items, request)
                     : LabelBatch{{read_label_change(request.arguments, request)}, {0}, {}, 1};
  std::vector<LabelOutcome> outcomes;
  if (!batch.changes.empty())
    outcomes = co_await store_changes(client, request, std::move(batch.changes));
  std::size_t changed = 0;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    if (const auto* error = std::get_if<Error>(&outcomes[i])) {
      if (!items) throw Error{*error};
      batch.failures.push_back({batch.indexes[i], *error});
    } else if (std::get<bool>(outcomes[i])) {
      ++changed;
    }
  }
  std::ranges::sort(batch.failures, {}, &FailedChange::index);
  auto reply = reply_line(responder.id(), [&](json::Writer& out) {
    write_batch_reply(out, batch.failures, batch.total, "changes",
                      [&] { out.member("changed", changed); });
  });
  if (batch.failures.empty()) {
    responder.send(std::move(reply));
  } else {
    responder.send_partial(std::move(reply));
  }
}

}  // namespace riffle::api
