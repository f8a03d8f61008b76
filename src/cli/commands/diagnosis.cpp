#include "cli/commands/diagnosis.hpp"

#include <optional>

#include <fmt/format.h>

#include "riffle/base/duration.hpp"
#include "riffle/codec/json_writer.hpp"
#include "riffle/engine/fleet/table.hpp"
#include "riffle/store/layout/fields.hpp"

namespace riffle::cli {
namespace {

using store::Examination;
using store::Flaw;
using store::IndexHealth;
using store::ShardKey;

// What `doctor` says about giving a collection the right definition.

/// The request that defines a collection so, ready to send.
std::string define_request(const std::string& collection, const Shape& shape,
                           const std::optional<std::string>& retain = {});

std::string as_json(std::string_view text) {
  std::string json;
  json::Writer{json}.value(text);
  return json;
}

/// For `mongosh`: it writes a new collection, with a document for each sample.
std::string copying_command(const std::string& collection, const store::SampleArray& samples) {
  const auto item = as_json('$' + samples.path);
  const auto fields =
      samples.has_pairs
          ? fmt::format(
                R"({{"time":{{"$arrayElemAt":[{0},0]}},"value":{{"$arrayElemAt":[{0},1]}}}})", item)
          : item;
  return fmt::format(R"(db.getCollection({}).aggregate([{{"$unwind":{}}},)"
                     R"({{"$replaceWith":{{"$mergeObjects":["$$ROOT",{}]}}}},)"
                     R"({{"$unset":["_id",{}]}},{{"$out":{}}}]))",
                     as_json(collection), item, fields, as_json(samples.path),
                     as_json(collection + "_samples"));
}

/// What would be lost under the guessed shape. Each warning ends where the advice can follow.
std::string warnings_for(const store::Guess& guess) {
  const auto& shape = guess.shape.value();
  std::string warnings;
  if (guess.percent_of_misfits > 0) {
    warnings += fmt::format(
        "{}% of the documents sampled would not fit, and no read would "
        "return them",
        guess.percent_of_misfits);
    if (shape.time_form) {
      warnings += fmt::format("; if {} has several forms or offsets, first convert it to a date",
                              cite(*shape.time_field));
    }
    warnings += ". Otherwise, ";
  }
  if (shape.tick() >= std::chrono::days{1}) {
    warnings += fmt::format(
        "{} has only days; if the time of day is in another field, first join "
        "the two in a date. Otherwise, ",
        cite(*shape.time_field));
  }
  return warnings;
}

/// An array may also be a part of one report, such as the gateways that heard it.
std::string alternative_to_copying(const store::Guess& guess) {
  if (!guess.node_field || !guess.time_field || guess.refusal) return {};
  return fmt::format(
      " (unless each is one report, which you can define as index, with the "
      "node_field {} and the time_field {})",
      cite(*guess.node_field), cite(*guess.time_field));
}

std::string remedy_for(const store::Listing& listing, const store::Guess& guess) {
  if (guess.shape) {
    return warnings_for(guess) + "if these are the right fields, send " +
           define_request(listing.name, *guess.shape);
  }
  if (guess.samples) {
    return fmt::format(
        "each document holds an array of samples in {}, and a report must be one "
        "document, so the samples must be copied out{}. Run doctor again after this, "
        "in mongosh: {}",
        cite(guess.samples->path), alternative_to_copying(guess),
        copying_command(listing.name, *guess.samples));
  }
  if (guess.refusal) return *guess.refusal + ". Convert that field, and run doctor again";
  if (guess.time_field && guess.node_field) {
    return fmt::format(
        "{} and {} look like its node and time, but fewer than half of the documents "
        "have them in one type and form; convert them, and run doctor again",
        cite(*guess.node_field), cite(*guess.time_field));
  }
  if (guess.time_field) {
    return fmt::format(
        "{} looks like its time, but no field{} names a device; give every document "
        "one, and run doctor again",
        cite(*guess.time_field), listing.series ? " in its metaField" : "");
  }
  return "no layout suits it; if it holds reports, bring them in with riffle import";
}

std::string define_request(const std::string& collection, const Shape& shape,
                           const std::optional<std::string>& retain) {
  std::string request;
  json::Writer out{request};
  out.object([&] {
    out.member("op", "define").member("coll", collection);
    out.member("layout", layout_names[shape.layout]);
    if (shape.layout == LayoutKind::key) {
      out.member("precision", precision_names[shape.precision]);
    } else if (shape.node_field) {
      out.member("node_field", shape.node_field);
    }
    if (shape.time_field) out.member("time_field", shape.time_field);
    if (retain) out.member("retain", retain);
  });
  return request;
}

Finding explain_lack_of_definition(const store::Listing& listing, const store::Examination& found) {
  const auto* what = listing.series
                         ? "it has no definition and no plain node in a metaField, so reads fail"
                         : "it has no definition and is not keyed NODE.SECONDS, so reads fail";
  if (!found.define_error) return {what, remedy_for(listing, found.guess)};
  if (listing.series) return {found.define_error->what(), "copy it into an ordinary collection"};
  return {what, "only an ordinary collection can be defined, or a time series; copy it into one"};
}

/// For a collection that is read by the time in its ObjectIds, if its documents have a better one.
std::optional<Finding> explain_ignored_time(const store::Listing& listing,
                                            const store::Examination& found) {
  auto shape = found.guess.shape;
  if (found.shape.layout != LayoutKind::oid || !shape || !shape->time_field) return std::nullopt;
  if (found.shape.node_field) shape->node_field = found.shape.node_field;
  return Finding{fmt::format("rows have the time at which they were inserted, not the one in {}",
                             cite(*shape->time_field)),
                 "if that is the time of the reading, undefine the collection, and send " +
                     define_request(listing.name, *shape)};
}

Finding explain_key_flaw(Flaw flaw, Precision precision) {
  const int digits = precision == Precision::s ? 10 : 13;
  const std::string_view unit = precision == Precision::s ? "seconds" : "milliseconds";
  const auto rekey = [](std::string_view how) {
    return fmt::format("insert each again {}, and delete the old one", how);
  };
  switch (flaw) {
    case Flaw::unpadded_key:
      return {fmt::format("an unpadded key: its time has fewer than {} digits", digits),
              rekey(fmt::format("with its time as {} digits of {}, zeros first", digits, unit))};
    case Flaw::unescaped_dot:
      return {"an unescaped dot in the node part of the key",
              rekey("with every dot of the node written %2E")};
    case Flaw::node:
      return {"a key whose node is empty, over 200 bytes or not printable",
              rekey("under a valid node")};
    case Flaw::time:
      return {fmt::format("a key whose time has more than {} digits or lies past 2106", digits),
              rekey(fmt::format("with its time in {}", unit))};
    default: return {"an _id that is not NODE.TIME", rekey("under such a key")};
  }
}

Finding explain_field_flaw(Flaw flaw, const Shape& shape) {
  const auto explain = [](const std::string& field, std::string_view wanted) {
    return Finding{fmt::format("{} missing, or not {}", cite(field), wanted),
                   "set that field in each, or delete them"};
  };
  if (flaw == Flaw::node) return explain(*shape.node_field, store::describe(*shape.node_type));
  if (flaw == Flaw::time) {
    auto finding = explain(*shape.time_field, store::TimeField{shape}.describe());
    if (shape.time_form) {
      finding.remedy =
          "write each in that form; or convert the field to a date in every document, "
          "and undefine and define the collection";
    }
    return finding;
  }
  return {"an _id that is not an ObjectId", "insert each again under one, and delete the old one"};
}

void add_misfits(std::vector<Finding>& problems, const Examination& found) {
  const auto& shape = found.shape;
  for (const auto& [flaw, cases] : found.misfits) {
    // Under another layout these would be no flaws.
    const bool has_advice = found.guess.shape || found.guess.time_field || found.guess.samples;
    if (found.needs_definition && has_advice && (flaw == Flaw::id_shape || flaw == Flaw::time))
      continue;
    const auto cause = shape.layout == LayoutKind::key ? explain_key_flaw(flaw, shape.precision)
                                                       : explain_field_flaw(flaw, shape);
    problems.push_back(
        {fmt::format("no read returns {} with {}", counted(cases.count, "document"), cause.what),
         cause.remedy, cases.ids});
  }
}

Finding explain_index(const std::string& collection, const Examination& found) {
  const auto index = fmt::format(
      "the index {{{}}}", fmt::join(stored_index(*store::make_layout(found.shape)).fields(), ", "));
  const auto build = "send " + define_request(collection, found.shape);
  if (found.index == IndexHealth::missing) {
    const auto* effect = store::Storage::of(found.shape).needs_index ? "fail" : "are slow";
    return {index + " is missing, partial or hidden, so reads " + effect, build};
  }
  return {
      index + " is multikey: it has held an array, so MongoDB sorts every page in memory",
      "delete or mend each document with an array in those fields, drop the index, and " + build};
}

std::optional<Finding> explain_shard_key(const Examination& found) {
  if (!found.shard_key || found.needs_definition) return std::nullopt;
  const auto fit = found.shard_key->fit_for(found.shape);
  if (fit == ShardKey::Fit::sound) return std::nullopt;
  const auto* effect = fit == ShardKey::Fit::doubles_reports
                           ? "a put can miss the shard that has its key, and store it twice"
                           : "a page of one node goes to every shard";
  return Finding{fmt::format("under the shard key {}, {}", found.shard_key->describe(), effect),
                 fmt::format("reshard it by {}, and then send its define again",
                             ShardKey::best_for(found.shape).describe())};
}

Finding explain_retention(const std::string& collection, const Examination& found) {
  const auto& policy = found.definition->policy;
  if (policy.retain_by == RetainBy::time) {
    return {fmt::format("retain is by time, but a TTL index deletes documents {} after they arrive",
                        *found.actual_retention),
            "drop that index"};
  }
  return {fmt::format("retain is {}, but by its indexes MongoDB keeps documents {}",
                      policy.retain.text, *found.actual_retention),
          "send " + define_request(collection, found.shape, policy.retain.text)};
}

void add_summary_problems(std::vector<Finding>& problems, const std::string& collection,
                          const Examination& found) {
  constexpr std::chrono::minutes longest_sound_lag{1};
  const auto& health = *found.summaries;
  if (health.lacks_pre_images) {
    problems.push_back({"its pre-images are turned off, so its summaries cannot be kept",
                        "send " + define_request(collection, found.shape)});
  }
  if (health.lag > longest_sound_lag) {
    problems.push_back(
        {fmt::format("its summaries are {} behind, so agg reads every report",
                     to_text(*health.lag)),
         "start a riffle server, or look in its log for why it cannot maintain them"});
  }
  if (health.oversized_days > 0) {
    problems.push_back(
        {counted(health.oversized_days, "day") +
             " with too many fields for a summary, whose reports are read as rows and are "
             "kept while summaries are",
         "have the devices send fewer different fields"});
  }
}

std::string describe_summaries(const Examination& found) {
  if (!found.summaries) return "";
  const auto& health = *found.summaries;
  const auto progress =
      health.rows_built
          ? fmt::format("being built, {} read", counted(*health.rows_built, "report"))
          : fmt::format("{}s behind, {} due", health.lag.value_or(std::chrono::seconds{0}).count(),
                        counted(health.due_days, "day"));
  return fmt::format("; summaries every {} ({})",
                     to_text(found.definition->policy.summaries->every), progress);
}

void add_archive_problems(std::vector<Finding>& problems, const store::ArchiveHealth& health) {
  if (health.lacks_companion) {
    problems.push_back(
        {"the collection that has its archive is missing, so no read returns the "
         "archived reports",
         "restore the whole database, with the collections that begin with _riffle"});
  }
  if (health.damaged.count > 0) {
    problems.push_back(
        {fmt::format("reads fail for {} in its archive with a damaged or missing pack",
                     counted(health.damaged.count, "day")),
         "restore the database from a backup, or delete each whole day of that node",
         health.damaged.ids});
  }
}

std::string describe_archive(const Examination& found) {
  if (!found.archive) return "";
  return fmt::format("; {} archived before {}", counted(found.archive->reports, "report"),
                     to_text(found.archive->before));
}

std::vector<Finding> problems_in(const store::Listing& listing, const Examination& found) {
  std::vector<Finding> problems;
  if (found.needs_definition) problems.push_back(explain_lack_of_definition(listing, found));
  if (const auto finding = explain_ignored_time(listing, found)) problems.push_back(*finding);
  if (found.index != IndexHealth::sound) problems.push_back(explain_index(listing.name, found));
  if (found.actual_retention) problems.push_back(explain_retention(listing.name, found));
  if (found.definition && found.definition->policy.awaits_confirm) {
    problems.push_back(
        {fmt::format("{} is waiting, since its definition was left over from an earlier "
                     "collection of this name",
                     found.definition->policy.retain_by == RetainBy::time ? "retention by time"
                                                                          : "its archive"),
         "to let reports expire or move again, run riffle define --confirm"});
  }
  if (found.definition && found.definition->policy.are_summaries_set_aside) {
    problems.push_back(
        {"its summaries are set aside, since the final ones or the archive may be those of an "
         "earlier collection",
         "the same define applies them; to delete them instead, run riffle undefine --confirm"});
  }
  if (found.failure) {
    problems.push_back(
        {fmt::format("maintaining its summaries or retention has failed since {}: {}",
                     to_text(found.failure->since), found.failure->message),
         "remove that cause; the servers keep trying"});
  }
  if (found.summaries) add_summary_problems(problems, listing.name, found);
  if (found.archive) add_archive_problems(problems, *found.archive);
  if (const auto finding = explain_shard_key(found)) problems.push_back(*finding);
  add_misfits(problems, found);
  if (found.future.count > 0) {
    problems.push_back({counted(found.future.count, "report") + " dated in the future",
                        "set the devices' clocks, and remove the reports with the delete op; "
                        "latest passes over each until its time comes",
                        found.future.ids});
  }
  if (found.distant.count > 0) {
    problems.push_back(
        {counted(found.distant.count, "document") +
             " dated before 1970 or after 2038-01-19, which slows every page, and "
             "on MongoDB 6.0 and 7.0 stops expiry",
         "set the devices' clocks, and copy the other documents into a new collection",
         found.distant.ids});
  }
  return problems;
}

std::vector<Finding> notes_on(const store::Listing& listing, const Examination& found) {
  if (listing.type == "view") return {{"riffle does not write to a view"}};
  std::vector<Finding> notes;
  if (found.definition && found.definition->is_leftover) {
    notes.push_back(
        {"its definition is left over from an earlier collection of this name, as after a restore",
         "to make it its own, send " + define_request(listing.name, found.shape)});
  }
  if (listing.is_ordinary() && !listing.clustered && !found.needs_definition &&
      found.shape.layout == LayoutKind::key) {
    notes.push_back(
        {"a clustered collection would be smaller, and faster to page",
         "on MongoDB 6.0 or later, riffle export and riffle import into a new collection"});
  }
  return notes;
}

std::optional<Finding> explain_fleet_size(const Examination& found, std::size_t cache_bytes) {
  const auto bytes = found.nodes * engine::FleetTable::bytes_of_node(
                                       *store::make_layout(found.shape), found.document_bytes);
  if (bytes <= cache_bytes) return std::nullopt;
  const auto needed = bytes / mebibyte + 1;
  return Finding{
      fmt::format("a server needs about {} MiB to keep its {} in memory, and max-cache-bytes is "
                  "{}, so latest, nodes and fleet ask MongoDB, which is far slower",
                  needed, counted(found.nodes, "node"), cache_bytes),
      fmt::format("raise max-cache-bytes to {}MiB; if the servers have that already, tell doctor "
                  "with the same option",
                  needed + needed / 4)};
}

std::string summary_of(const store::Listing& listing, const Examination& found) {
  std::string layout = "no definition";
  if (found.definition) {
    layout = "layout " + found.shape.describe();
  } else if (!found.needs_definition) {
    layout += ", read as " + (found.shape == Shape{} ? "key/s" : found.shape.describe());
  }
  const auto* clustering = listing.clustered ? "clustered" : "not clustered";
  const auto sharding = found.shard_key ? "; sharded by " + found.shard_key->describe() : "";
  return fmt::format("{}; {}{}; {}{}{}", layout, listing.is_ordinary() ? clustering : listing.type,
                     sharding, counted(found.documents, "document"), describe_summaries(found),
                     describe_archive(found));
}

}  // namespace

Diagnosis diagnose(const store::Listing& listing, const Examination& found,
                   std::size_t cache_bytes) {
  Diagnosis diagnosis{summary_of(listing, found), problems_in(listing, found),
                      notes_on(listing, found)};
  if (auto finding = explain_fleet_size(found, cache_bytes))
    diagnosis.notes.push_back(std::move(*finding));
  return diagnosis;
}

Diagnosis diagnose(const store::Orphan& orphan) {
  const bool is_named = orphan.former_owner && !orphan.has_successor;
  const bool has_only_copies = orphan.has_archive || orphan.has_final_summaries;
  const auto* content = orphan.has_final_summaries ? "final summaries" : "summaries";
  if (orphan.has_archive) content = "archived reports";
  if (orphan.has_labels()) content = "labels";
  Finding finding{fmt::format("{} {} are still stored{}, and no request reads them",
                              is_named ? "its" : "an earlier collection's", content,
                              is_named ? " in " + orphan.companion : "")};
  if (is_named) {
    finding.remedy =
        "if it was renamed, give it this name again, and rename it while a server runs; to delete "
        "them, run riffle undefine --confirm";
  } else {
    finding.remedy = "to delete them, drop this collection in MongoDB";
  }
  Diagnosis diagnosis{is_named ? "no such collection" : "a companion that no collection owns"};
  (has_only_copies ? diagnosis.problems : diagnosis.notes).push_back(std::move(finding));
  return diagnosis;
}

}  // namespace riffle::cli
