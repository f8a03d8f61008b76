
#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "riffle/api/op.hpp"
#include "riffle/base/text.hpp"

namespace riffle::api {
namespace {

constexpr std::array op_table{
    Op{.name = "put",
       .handle = handlers::put,
       .read_puts = handlers::read_put,
       .needs = Role::write,
       .fields = "node time data reports on_conflict keep_received",
       .has_effect = true,
       .answer = Answer::pipelined,
       .summary = "Store a report, or a list of reports, durably.",
       .example =
           R"({"op":"put","node":"pump-1","time":"2024-05-01T12:00:00Z","data":{"temp":21.5}})"},
    Op{.name = "get",
       .handle = handlers::get,
       .fields = "key",
       .summary = "The report with a key.",
       .example = R"({"op":"get","key":"pump-1.1714564800"})"},
    Op{.name = "latest",
       .handle = handlers::latest,
       .selects = "node nodes prefix where",
       .fields = "at having fields sort order limit after merge lookback max_age fresh",
       .summary = "The newest report of a node, or of many. having tests that report; where "
                  "searches back for one that passes.",
       .example = R"({"op":"latest","node":"pump-1"})"},
    Op{.name = "page",
       .handle = handlers::page,
       .selects = selection_fields,
       .fields = "order limit fields after before",
       .summary = "One page of reports, after or before a bookmark.",
       .example = R"({"op":"page","node":"pump-1","order":"desc","limit":5})"},
    Op{.name = "open",
       .handle = handlers::open,
       .selects = selection_fields,
       .fields = "order limit fields after before",
       .has_effect = true,
       .summary = "A first page, and a cursor to turn it with.",
       .example = R"({"op":"open","node":"pump-1","limit":5})"},
    Op{.name = "next",
       .handle = handlers::next,
       .uses_coll = false,
       .fields = "cursor limit seq",
       .has_effect = true,
       .summary = "The page after the one last returned.",
       .example = R"({"op":"next"})"},
    Op{.name = "prev",
       .handle = handlers::prev,
       .uses_coll = false,
       .fields = "cursor limit seq",
       .has_effect = true,
       .summary = "The page before the one last returned.",
       .example = R"({"op":"prev"})"},
    Op{.name = "seek",
       .handle = handlers::seek,
       .uses_coll = false,
       .fields = "cursor at limit seq",
       .has_effect = true,
       .summary = "Move a cursor to the start, the end or a time.",
       .example = R"({"op":"seek","at":"2024-05-01"})"},
    Op{.name = "close",
       .handle = handlers::close,
       .uses_coll = false,
       .fields = "cursor",
       .has_effect = true,
       .summary = "Forget a cursor.",
       .example = R"({"op":"close"})"},
    Op{.name = "scan",
       .handle = handlers::scan,
       .selects = selection_fields,
       .fields = "order limit fields after",
       .answer = Answer::stream,
       .summary = "Every page to the end, a line each.",
       .example = R"({"op":"scan","node":"pump-1","from":"2024-05-01","to":"2024-05-02"})"},
    Op{.name = "count",
       .handle = handlers::count,
       .selects = selection_fields,
       .fields = "fresh",
       .summary = "How many reports a selection has.",
       .example = R"({"op":"count","prefix":"pump-","from":"2024-05-01"})"},
    Op{.name = "agg",
       .handle = handlers::aggregate,
       .selects = selection_fields,
       .fields = "fields fns every offset wall_clock during fill fill_by between max_gap counter "
                 "wrap max_rate combine fresh",
       .summary = "Figures of fields, for each node and bucket of time.",
       .example = R"({"op":"agg","node":"pump-1","fields":["temp"],"every":"1d"})"},
    Op{.name = "nodes",
       .handle = handlers::nodes,
       .selects = "prefix",
       .fields = "contains silent_since silent_by limit after max_age fresh",
       .summary = "The nodes of a collection, each with its latest time.",
       .example = R"({"op":"nodes","silent_since":"now-1h"})"},
    Op{.name = "fleet",
       .handle = handlers::fleet,
       .selects = "node nodes prefix",
       .fields = "having silent_since silent_by lookback fields fns max_age fresh",
       .summary = "How many nodes pass, and figures of their present states, each counting once.",
       .example = R"({"op":"fleet","having":{"temp":{"gt":20}},"fields":["temp"]})"},
    Op{.name = "fields",
       .handle = handlers::fields,
       .selects = selection_fields,
       .summary = "The paths that a selection's reports have, and their types.",
       .example = R"({"op":"fields","node":"pump-1"})"},
    Op{.name = "watch",
       .handle = handlers::watch,
       .selects = "node nodes prefix where",
       .fields = "fields resume",
       .answer = Answer::stream,
       .summary = "Reports as they arrive, late ones too, until the next request.",
       .example = R"({"op":"watch","node":"pump-1"})"},
    Op{.name = "delete",
       .handle = handlers::erase,
       .needs = Role::admin,
       .selects = "node nodes from to",
       .fields = "all key dry_run",
       .has_effect = true,
       .summary =
           "Delete the reports of some nodes between two times, all of theirs, or one by its key.",
       .example = R"({"op":"delete","node":"pump-1","from":0,"to":"now-52w","dry_run":true})"},
    Op{.name = "define",
       .handle = handlers::define,
       .needs = Role::admin,
       .fields = "layout precision node_field time_field node_type time_type retain retain_by "
                 "summaries archive confirm shard",
       .has_effect = true,
       .summary = "Create, adopt or shard a collection, set how long it keeps reports, or turn "
                  "summaries or an archive on.",
       .example = R"({"op":"define","coll":"events","layout":"index","retain":"90d"})"},
    Op{.name = "undefine",
       .handle = handlers::undefine,
       .needs = Role::admin,
       .fields = "confirm",
       .has_effect = true,
       .summary = "Forget a collection's definition, and drop riffle's indexes and summaries. No "
                  "report is deleted.",
       .example = R"({"op":"undefine","coll":"events"})"},
    Op{.name = "collections",
       .handle = handlers::collections,
       .uses_coll = false,
       .fields = "name",
       .summary = "The collections, or the one with a name, with their definitions.",
       .example = R"({"op":"collections"})"},
    Op{.name = "oid",
       .handle = handlers::oid,
       .uses_coll = false,
       .fields = "oid time",
       .summary = "The time in an ObjectId, or the lowest ObjectId of a time.",
       .example = R"({"op":"oid","oid":"5c0f21fe4f644bd639fbbde7"})"},
    Op{.name = "ping",
       .handle = handlers::ping,
       .needs = Role::guest,
       .uses_coll = false,
       .summary = "Answers at once, without MongoDB.",
       .example = R"({"op":"ping"})"},
    Op{.name = "help",
       .handle = handlers::help,
       .needs = Role::guest,
       .uses_coll = false,
       .fields = "topic",
       .summary = "Every op, or the fields of one.",
       .example = R"({"op":"help","topic":"page"})"},
    Op{.name = "info",
       .handle = handlers::info,
       .uses_coll = false,
       .summary = "Versions, limits and MongoDB's state.",
       .example = R"({"op":"info"})"},
    Op{.name = "stats",
       .handle = handlers::stats,
       .uses_coll = false,
       .summary = "Counts, latencies, queues and cursors.",
       .example = R"({"op":"stats"})"},
    Op{.name = "clients",
       .handle = handlers::clients,
       .needs = Role::admin,
       .uses_coll = false,
       .summary = "Who is connected, and whether each is idle, busy or stalled.",
       .example = R"({"op":"clients"})"},
    Op{.name = "auth",
       .handle = handlers::auth,
       .needs = Role::guest,
       .uses_coll = false,
       .fields = "token",
       .summary = "Take on the role of a token. A server without tokens accepts any.",
       .example = R"({"op":"auth","token":"YOUR-TOKEN"})"},
};

}  // namespace

std::vector<std::string_view> Op::field_names() const {
  auto names = words_of(selects);
  std::ranges::copy(words_of(fields), std::back_inserter(names));
  return names;
}

std::span<const Op> ops() { return op_table; }

Error unknown_op(std::string_view name) {
  return {Code::unknown_op, fmt::format("there is no op {}; help lists them", cite(name)), "op"};
}

const Op* find_op(std::string_view name) {
  const auto* found = std::ranges::find_if(
      op_table, [name](const Op& op) { return equal_ignoring_case(op.name, name); });
  return found == op_table.end() ? nullptr : found;
}

}  // namespace riffle::api
