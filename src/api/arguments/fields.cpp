#include "riffle/api/arguments/fields.hpp"

#include <algorithm>
#include <array>

namespace riffle::api {
namespace {

/// It feeds the reading of a URL's query, and the OpenAPI document.
constexpr auto field_table = std::to_array<Field>({
    {"after", Field::Type::text, "The last of the page before."},
    {"all", Field::Type::flag, "Everything of the nodes, whatever its time."},
    {"at", Field::Type::time,
     "For latest, the newest time that counts. For seek, a time, start or end."},
    {"before", Field::Type::text, "The first of the page after, or end for the last page."},
    {"between", Field::Type::text, "How samples are joined: hold or linear."},
    {"coll", Field::Type::text, "The collection, unless it is the server's default."},
    {"combine", Field::Type::flag, "Pools the nodes."},
    {"confirm", Field::Type::flag, "Allows a change by which something is lost."},
    {"cursor", Field::Type::text, "As open gave it."},
    {"data", Field::Type::object, "The readings of one report."},
    {"dry_run", Field::Type::flag, "Only counts."},
    {"every", Field::Type::text, "The length of a bucket, such as 15m, 1d or 1mo."},
    {"fields", Field::Type::texts, "Paths into the data."},
    {"fill", Field::Type::text, "What empty buckets give: empty, previous or linear."},
    {"fill_by", Field::Type::text, "What counts as empty: a bucket or a field."},
    {"fns", Field::Type::texts, "The figures to give. The default is min, max and avg."},
    {"fresh", Field::Type::flag, "Reads the reports, even where memory or summaries could answer."},
    {"from", Field::Type::time, "The first time that is selected."},
    {"having", Field::Type::object, "Tests that the newest report must pass."},
    {"id", Field::Type::text, "Echoed in the reply."},
    {"keep_received", Field::Type::flag, "Stores the received of each row."},
    {"key", Field::Type::text, "The key of one report."},
    {"layout", Field::Type::text, "key, index, oid or timeseries."},
    {"limit", Field::Type::integer, "The most rows or nodes in a page."},
    {"lookback", Field::Type::text, "How far back merge reads. The default is 30d."},
    {"max_gap", Field::Type::text, "The longest silence that a line crosses."},
    {"merge", Field::Type::flag, "Fills in the newest report's data from earlier ones."},
    {"name", Field::Type::text, "One collection."},
    {"node", Field::Type::text, "One device."},
    {"node_field", Field::Type::text, "The path of the node in a document."},
    {"node_type", Field::Type::text, "string, int, objectid or uuid."},
    {"nodes", Field::Type::texts, "Several devices."},
    {"offset", Field::Type::text, "Shifts the edges of the buckets."},
    {"oid", Field::Type::text, "An ObjectId, as 24 hexadecimal digits."},
    {"on_conflict", Field::Type::text,
     "What other data at a taken key does: reject, replace or merge."},
    {"order", Field::Type::text, "asc or desc."},
    {"precision", Field::Type::text, "s or ms."},
    {"prefix", Field::Type::text, "Every device whose name begins with this."},
    {"reports", Field::Type::objects, "Reports, each with node, time and data."},
    {"resume", Field::Type::text, "As an earlier line of a watch gave it."},
    {"retain", Field::Type::text, "How long reports are kept."},
    {"retain_by", Field::Type::text, "What retain counts from: arrival or time."},
    {"seq", Field::Type::integer, "The last seq that was seen."},
    {"shard", Field::Type::flag, "Shards the collection."},
    {"silent_since", Field::Type::time, "Only nodes without a report since then."},
    {"sort", Field::Type::text, "The path of a number to rank the nodes by."},
    {"summaries", Field::Type::flag_or_object,
     "Turns summaries on or off, or gives their every and retain."},
    {"time", Field::Type::time, "When the report was measured. For oid, any time."},
    {"time_field", Field::Type::text, "The path of the time in a document."},
    {"time_type", Field::Type::text, "date, s, ms or iso."},
    {"timeout", Field::Type::text, "A duration from 1ms to 1w. The default is 30s."},
    {"to", Field::Type::time, "The first time that is no longer selected."},
    {"token", Field::Type::text, "As the tokens file has it."},
    {"topic", Field::Type::text, "One op."},
    {"tz", Field::Type::text, "The zone of times that name none, as an IANA name or an offset."},
    {"wall_clock", Field::Type::flag, "Buckets of hours follow the local clock."},
    {"where", Field::Type::object, "Tests that a report must pass, by path."},
});

}  // namespace

const Field* find_field(std::string_view name) {
  const auto* found = std::ranges::find(field_table, name, &Field::name);
  return found == field_table.end() ? nullptr : found;
}

}  // namespace riffle::api
