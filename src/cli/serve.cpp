#include <array>
#include <memory>

#include "riffle/base/duration.hpp"
#include "riffle/base/error.hpp"
#include "riffle/cli/command.hpp"
#include "riffle/model/definition.hpp"
#include "riffle/net/server.hpp"
#include "riffle/service/limit_table.hpp"

namespace riffle::cli {
namespace {

struct ServeOptions {
  net::ServerSettings settings;
  std::string timezone = "UTC";
  bool no_auto_create = false;
  /// The limits that are durations, by their place in the table.
  std::array<std::string, service::limit_table.size()> durations;
};

Option setting(std::string_view name, std::string value, std::string_view help) {
  std::string variable = "RIFFLE_";
  for (const char c : name) variable += c == '-' ? '_' : static_cast<char>(c - 'a' + 'A');
  return {"--" + std::string{name}, std::move(value), std::string{help}, variable};
}

void declare_limits(Options& options, ServeOptions& given) {
  auto& limits = given.settings.service.limits;
  for (std::size_t i = 0; const auto& entry : service::limit_table) {
    auto& duration = given.durations.at(i++);
    if (const auto* count = std::get_if<std::size_t Limits::*>(&entry.member)) {
      options.add(limits.**count, setting(entry.flag, "N", entry.help));
    } else {
      duration = to_text(limits.*std::get<Duration Limits::*>(entry.member));
      options.add(duration, setting(entry.flag, "DURATION", entry.help));
    }
  }
}

net::ServerSettings checked_settings(ServeOptions given) {
  auto& service = given.settings.service;
  service.zone = Zone::named(given.timezone, "--timezone");
  service.auto_create = !given.no_auto_create;
  check_collection_name(service.collection, "--collection");
  if (service.workers == 0) throw bad_field("--workers", "must be 1 or more");
  for (std::size_t i = 0; const auto& entry : service::limit_table) {
    const auto& duration = given.durations.at(i++);
    const auto flag = "--" + std::string{entry.flag};
    if (const auto* member = std::get_if<Duration Limits::*>(&entry.member)) {
      service.limits.** member = parse_duration(duration, flag);
    } else if (service.limits.*std::get<std::size_t Limits::*>(entry.member) == 0) {
      throw bad_field(flag, "must be 1 or more");
    }
  }
  return given.settings;
}

}  // namespace

Action declare_serve(Options& options) {
  const auto given = std::make_shared<ServeOptions>();
  auto& service = given->settings.service;
  options.add(given->settings.listen, setting("listen", "HOST:PORT", "Where to listen"));
  options.add(service.mongo, setting("mongo", "URI", "MongoDB, and the database in it"));
  options.add(service.collection, setting("collection", "NAME", "For requests without coll"));
  options.add(given->timezone, setting("timezone", "ZONE", "For times without a zone"));
  options.add(service.workers, setting("workers", "N", "Threads that call MongoDB"));
  options.add(given->no_auto_create, setting("no-auto-create", "", "A put creates no collection"));
  declare_limits(options, *given);
  return [given] {
    try {
      net::serve(checked_settings(*given));
    } catch (const Error& error) {
      throw UsageError{error.what()};
    }
    return Exit::done;
  };
}

}  // namespace riffle::cli
