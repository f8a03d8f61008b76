#include <charconv>
#include <memory>

#include <fmt/core.h>

#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"
#include "riffle/base/time_text.hpp"
#include "riffle/cli/command.hpp"

namespace riffle::cli {
namespace {

struct OidSettings {
  std::string value;
  std::string zone = "UTC";
};

std::optional<Instant> time_of_object_id(std::string_view hex) {
  if (hex.size() != 24 || !from_hex(hex)) return std::nullopt;
  std::uint32_t seconds = 0;
  std::from_chars(hex.begin(), hex.begin() + 8, seconds, 16);
  return Instant{std::chrono::seconds{seconds}};
}

std::string convert_object_id(const OidSettings& settings) try {
  const TimeReader reader{Zone::named(settings.zone, "--tz"), wall_time()};
  if (const auto time = time_of_object_id(settings.value)) return to_text(*time);
  const auto time =
      to_number<double>(settings.value)
          ? TimeReader::from_number(settings.value, TimeUse::report, "the time")
          : reader.from_text(settings.value, TimeUse::report, "a value other than 24 hex digits");
  return fmt::format("{:08x}{:016}", epoch_milliseconds(time) / 1000, 0);
} catch (const Error& error) {
  throw UsageError{error.what()};
}

}  // namespace

Action declare_oid(Options& options) {
  auto settings = std::make_shared<OidSettings>();
  options.add(
      settings->value,
      {.name = "value", .value = "OID|TIME", .help = "24 hex digits, or a time", .required = true});
  options.add(settings->zone, {"--tz", "ZONE", "The zone of a time that names none"});
  return [settings] {
    fmt::print("{}\n", convert_object_id(*settings));
    return Exit::done;
  };
}

}  // namespace riffle::cli
