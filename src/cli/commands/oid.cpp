#include "cli/command.hpp"
#include "cli/stored_id.hpp"
#include "cli/terminal.hpp"
#include "riffle/base/text.hpp"
#include "riffle/base/time_text.hpp"
#include "riffle/model/key.hpp"

namespace riffle::cli {
namespace {

struct OidCommand {
  std::string value;
  std::string zone = "UTC";

  void declare(Options& options) {
    options.add(value, {.name = "value",
                        .value = "OID|TIME",
                        .help = "24 hex digits, or a time",
                        .required = true});
    options.add(zone, {"--tz", "ZONE", "The zone of a time that names none"});
  }

  Exit run() const {
    print_line(as_usage([this] { return converted(); }));
    return Exit::done;
  }

  std::string converted() const {
    const TimeReader reader{Zone::named(zone, "--tz"), wall_time()};
    if (const auto time = time_of_object_id(value)) return to_text(*time);
    constexpr std::string_view field = "a value other than 24 hex digits";
    const auto time = to_number<double>(value)
                          ? TimeReader::from_number(value, TimeUse::report, field)
                          : reader.from_text(value, TimeUse::report, field);
    return to_hex(object_id_at(time));
  }
};

}  // namespace

Action declare_oid(Options& options) { return action_of<OidCommand>(options); }

}  // namespace riffle::cli
