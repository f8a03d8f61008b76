#include "riffle/cli/commands/diagnosis.hpp"

#include <fmt/format.h>

#include "riffle/base/duration.hpp"
#include "riffle/cli/commands/adoption_advice.hpp"
#include "riffle/store/layout/fields.hpp"

namespace riffle::cli {
namespace {

using store::Examination;
using store::Flaw;
using store::IndexHealth;
using store::ShardKey;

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

std::vector<Finding> problems_in(const store::Listing& listing, const Examination& found) {
  std::vector<Finding> problems;
  if (found.needs_definition) problems.push_back(explain_lack_of_definition(listing, found));
  if (const auto finding = explain_ignored_time(listing, found)) problems.push_back(*finding);
  if (found.index != IndexHealth::sound) problems.push_back(explain_index(listing.name, found));
  if (found.actual_retention) problems.push_back(explain_retention(listing.name, found));
  if (found.definition && found.definition->policy.awaits_confirm) {
    problems.push_back(
        {"retention by time is waiting, since its definition was left over from an "
         "earlier collection of this name",
         "to let reports expire again, run riffle define with --retain-by time --confirm"});
  }
  if (found.definition && found.definition->policy.are_summaries_set_aside) {
    problems.push_back(
        {"its summaries are set aside, since the final ones may be those of an earlier collection",
         "the same define applies them; to delete them instead, run riffle undefine --confirm"});
  }
  if (found.failure) {
    problems.push_back(
        {fmt::format("maintaining its summaries or retention has failed since {}: {}",
                     to_text(found.failure->since), found.failure->message),
         "remove that cause; the servers keep trying"});
  }
  if (found.summaries) add_summary_problems(problems, listing.name, found);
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

std::string summary_of(const store::Listing& listing, const Examination& found) {
  std::string layout = "no definition";
  if (found.definition) {
    layout = "layout " + found.shape.describe();
  } else if (!found.needs_definition) {
    layout += ", read as " + (found.shape == Shape{} ? "key/s" : found.shape.describe());
  }
  const auto* clustering = listing.clustered ? "clustered" : "not clustered";
  const auto sharding = found.shard_key ? "; sharded by " + found.shard_key->describe() : "";
  return fmt::format("{}; {}{}; {}{}", layout, listing.is_ordinary() ? clustering : listing.type,
                     sharding, counted(found.documents, "document"), describe_summaries(found));
}

}  // namespace

Diagnosis diagnose(const store::Listing& listing, const Examination& found) {
  return {summary_of(listing, found), problems_in(listing, found), notes_on(listing, found)};
}

}  // namespace riffle::cli
