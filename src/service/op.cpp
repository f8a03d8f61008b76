#include "riffle/service/op.hpp"

#include <algorithm>
#include <array>

#include "riffle/base/text.hpp"
#include "riffle/service/handlers.hpp"

namespace riffle::service {
namespace {

constexpr std::array op_table{
    Op{.name = "put",
       .handle = handlers::put,
       .fields = "node time data reports on_conflict keep_received",
       .joins_puts = true,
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
       .fields = "node nodes at where fields fresh",
       .summary = "The newest report of a node, or of each in a list.",
       .example = R"({"op":"latest","node":"pump-1"})"},
    Op{.name = "page",
       .handle = handlers::page,
       .selects = true,
       .fields = "order limit fields after before",
       .summary = "One page of reports, after or before a bookmark.",
       .example = R"({"op":"page","node":"pump-1","order":"desc","limit":5})"},
    Op{.name = "open",
       .handle = handlers::open,
       .selects = true,
       .fields = "order limit fields after before",
       .summary = "A first page, and a cursor to turn it with.",
       .example = R"({"op":"open","node":"pump-1","limit":5})"},
    Op{.name = "next",
       .handle = handlers::next,
       .fields = "cursor limit seq",
       .summary = "The page after the one last returned.",
       .example = R"({"op":"next"})"},
    Op{.name = "prev",
       .handle = handlers::prev,
       .fields = "cursor limit seq",
       .summary = "The page before the one last returned.",
       .example = R"({"op":"prev"})"},
    Op{.name = "seek",
       .handle = handlers::seek,
       .fields = "cursor at limit seq",
       .summary = "Move a cursor to the start, the end or a time.",
       .example = R"({"op":"seek","at":"2024-05-01"})"},
    Op{.name = "close",
       .handle = handlers::close,
       .fields = "cursor",
       .summary = "Forget a cursor.",
       .example = R"({"op":"close"})"},
    Op{.name = "scan",
       .handle = handlers::scan,
       .selects = true,
       .fields = "order limit fields after",
       .summary = "Every page to the end, a line each.",
       .example = R"({"op":"scan","node":"pump-1","from":"2024-05-01","to":"2024-05-02"})"},
    Op{.name = "agg",
       .handle = handlers::aggregate,
       .selects = true,
       .fields = "fields fns every fill combine",
       .summary = "Figures of numeric fields, for each node and bucket of time.",
       .example = R"({"op":"agg","node":"pump-1","fields":["temp"],"every":"1d"})"},
    Op{.name = "nodes",
       .handle = handlers::nodes,
       .fields = "prefix silent_since limit after",
       .summary = "The nodes of a collection, each with its latest time.",
       .example = R"({"op":"nodes","silent_since":"now-1h"})"},
    Op{.name = "watch",
       .handle = handlers::watch,
       .fields = "node nodes where fields resume",
       .summary = "Reports as they arrive, late ones too, until the next request.",
       .example = R"({"op":"watch","node":"pump-1"})"},
    Op{.name = "delete",
       .handle = handlers::erase,
       .fields = "node nodes from to dry_run",
       .summary = "Delete the reports of some nodes between two times.",
       .example = R"({"op":"delete","node":"pump-1","from":0,"to":"now-52w","dry_run":true})"},
    Op{.name = "define",
       .handle = handlers::define,
       .fields = "layout precision node_field time_field node_type time_type retain confirm",
       .summary = "Create or adopt a collection, or set how long it keeps reports.",
       .example = R"({"op":"define","coll":"events","layout":"index","retain":"90d"})"},
    Op{.name = "collections",
       .handle = handlers::collections,
       .summary = "The collections, with their definitions.",
       .example = R"({"op":"collections"})"},
    Op{.name = "oid",
       .handle = handlers::oid,
       .fields = "oid time",
       .summary = "The time in an ObjectId, or the lowest ObjectId of a time.",
       .example = R"({"op":"oid","oid":"5c0f21fe4f644bd639fbbde7"})"},
    Op{.name = "ping",
       .handle = handlers::ping,
       .summary = "Answers at once, without MongoDB.",
       .example = R"({"op":"ping"})"},
    Op{.name = "help",
       .handle = handlers::help,
       .fields = "topic",
       .summary = "Every op, or the fields of one.",
       .example = R"({"op":"help","topic":"page"})"},
    Op{.name = "info",
       .handle = handlers::info,
       .summary = "Versions, limits and MongoDB's state.",
       .example = R"({"op":"info"})"},
    Op{.name = "stats",
       .handle = handlers::stats,
       .summary = "Counts, latencies, queues and cursors.",
       .example = R"({"op":"stats"})"},
};

}  // namespace

std::span<const Op> ops() { return op_table; }

const Op* find_op(std::string_view name) {
  const auto* found = std::ranges::find_if(
      op_table, [name](const Op& op) { return equal_ignoring_case(op.name, name); });
  return found == op_table.end() ? nullptr : found;
}

}  // namespace riffle::service
