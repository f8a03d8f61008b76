#include "riffle/cli/commands/adoption_advice.hpp"

#include <fmt/core.h>

#include "riffle/codec/json_writer.hpp"

namespace riffle::cli {
namespace {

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

}  // namespace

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

}  // namespace riffle::cli
