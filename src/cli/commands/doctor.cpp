#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/commands/diagnosis.hpp"
#include "cli/settings.hpp"
#include "cli/terminal.hpp"
#include "riffle/base/log.hpp"
#include "riffle/engine/settings.hpp"

namespace riffle::cli {
namespace {

/// A collection that is refused must not hide the state of the others.
Diagnosis examine_and_diagnose(store::Link& link, const store::Listing& listing) try {
  return diagnose(listing, store::examine(link, listing, wall_time()), link.limits().cache_bytes);
} catch (const Error& error) {
  if (error.retry()) throw;
  return {.summary = "not examined", .problems = {{error.what()}}};
}

void print_finding(Output& output, std::string_view label, const Finding& finding) {
  const auto print = [&output](std::string_view heading, std::string_view text) {
    if (!text.empty()) output.line(fmt::format("  {:<11}{}", heading, printable(text)));
  };
  print(label, finding.what);
  print("  such as", fmt::to_string(fmt::join(finding.ids, ", ")));
  print("  to do", finding.remedy);
}

void print_diagnosis(Output& output, std::string_view collection, const Diagnosis& diagnosis) {
  output.line(printable(fmt::format("{}: {}", collection, diagnosis.summary)));
  for (const auto& problem : diagnosis.problems) print_finding(output, "problem", problem);
  for (const auto& remark : diagnosis.notes) print_finding(output, "note", remark);
  output.line("");
  output.flush();
}

struct DoctorCommand {
  std::string mongo = engine::Settings{}.mongo;
  std::optional<std::string> collection;
  std::optional<std::string> cache_bytes;

  void declare(Options& options) {
    options.add(mongo, {"--mongo", "URI", "MongoDB, and the database in it", "RIFFLE_MONGO"});
    options.add(collection, {"--coll", "NAME", "Examine only this collection"});
    options.add(cache_bytes,
                {"--max-cache-bytes", "N", "As the servers have it, to see whether a fleet fits",
                 "RIFFLE_MAX_CACHE_BYTES"});
  }

  Exit run() const {
    log::set_threshold(log::Level::warning);
    std::optional<store::Uri> uri;
    Limits limits;
    as_usage([&] {
      Setting cache{"max-cache-bytes", Setting::Count{&limits.cache_bytes, SIZE_MAX}};
      if (cache_bytes) cache.set(*cache_bytes, cache.flag());
      if (collection) check_collection_name(*collection, "--coll");
      uri.emplace(mongo);
    });
    uri->warn_of_ignored_options();
    log::set_threshold(log::Level::error);
    store::Database database{*uri, limits};
    JobContext without_deadline;
    store::Link link{database, without_deadline};
    return report_on(link, listings(link));
  }

  std::vector<store::Listing> listings(store::Link& link) const {
    if (!collection) return store::all_listings(link);
    if (const auto listing = store::find_listing(link, *collection)) return {*listing};
    throw Error{Code::no_collection, fmt::format("there is no collection {} in the database {}",
                                                 cite(*collection), cite(link.database().name()))};
  }

  Exit report_on(store::Link& link, const std::vector<store::Listing>& listings) const {
    Output output;
    std::size_t problems = 0;
    for (const auto& listing : listings) {
      const auto diagnosis = examine_and_diagnose(link, listing);
      print_diagnosis(output, listing.name, diagnosis);
      problems += diagnosis.problems.size();
    }
    for (const auto& orphan : collection ? std::vector<store::Orphan>{} : find_orphans(link)) {
      const auto diagnosis = diagnose(orphan);
      const bool is_named = orphan.former_owner && !orphan.has_successor;
      print_diagnosis(output, is_named ? *orphan.former_owner : orphan.companion, diagnosis);
      problems += diagnosis.problems.size();
    }
    output.line(fmt::format("{} in {} of the database {}", counted(problems, "problem"),
                            counted(listings.size(), "collection"), cite(link.database().name())));
    output.flush();
    return problems == 0 ? Exit::done : Exit::failed;
  }
};

}  // namespace

Action declare_doctor(Options& options) { return action_of<DoctorCommand>(options); }

}  // namespace riffle::cli
