#include "riffle/base/zone.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"

namespace riffle {
namespace {

constexpr cctz::civil_second civil_epoch{1970, 1, 1};

// cctz opens any path it is given, and remembers every name it was ever asked for.
bool is_installed_zone(std::string_view name) {
  const std::filesystem::path path{name};
  std::error_code ignored;
  return is_printable(name) && path.is_relative() && name.find('.') == std::string_view::npos &&
         name.find("//") == std::string_view::npos && name != "localtime" &&
         is_regular_file("/usr/share/zoneinfo" / path, ignored);
}

}  // namespace

Zone Zone::named(std::string_view name, std::string_view field) {
  if (equal_ignoring_case(name, "UTC")) return {};
  if (const auto offset = to_utc_offset(name)) return Zone{cctz::fixed_time_zone(*offset)};
  cctz::time_zone zone;
  if (is_installed_zone(name) && cctz::load_time_zone(std::string{name}, &zone)) return Zone{zone};
  throw bad_field(
      field, fmt::format("must be a zone such as Europe/London or +08:00, not {}", cite(name)));
}

std::string Zone::name() const {
  return zone_.name().starts_with("Fixed/") ? format("%Ez", Instant{}) : zone_.name();
}

std::chrono::seconds Zone::offset_at(Instant time) const {
  return std::chrono::seconds{zone_.lookup(std::chrono::floor<cctz::seconds>(time)).offset};
}

LocalTime Zone::to_local(Instant time) const {
  return LocalTime{time.time_since_epoch() + offset_at(time)};
}

Zone::Season Zone::season_at(Instant time) const {
  const auto second = std::chrono::floor<cctz::seconds>(time);
  Season season{first_time, end_of_time, offset_at(time)};
  cctz::time_zone::civil_transition change;
  if (zone_.prev_transition(second + cctz::seconds{1}, &change))
    season.from = zone_.lookup(change.to).trans;
  if (zone_.next_transition(second, &change)) season.to = zone_.lookup(change.to).trans;
  return season;
}

std::optional<Instant> Zone::to_instant(LocalTime local, TimeUse use) const {
  const auto whole = std::chrono::floor<std::chrono::seconds>(local);
  const auto found = zone_.lookup(civil_epoch + whole.time_since_epoch().count());
  if (found.kind != cctz::time_zone::civil_lookup::UNIQUE && use == TimeUse::report) {
    return std::nullopt;
  }
  if (found.kind == cctz::time_zone::civil_lookup::SKIPPED) return found.trans;
  return found.pre + (local - whole);
}

std::string Zone::format(const std::string& pattern, Instant time) const {
  return cctz::format(pattern, time, zone_);
}

std::optional<std::chrono::minutes> to_utc_offset(std::string_view text) {
  if (text == "Z" || text == "z") return std::chrono::minutes{0};
  if (text.size() < 3 || (text[0] != '+' && text[0] != '-')) return std::nullopt;
  auto rest = text.substr(3);
  if (rest.empty()) rest = "00";
  if (rest.starts_with(':')) rest.remove_prefix(1);
  const auto hours = to_number<unsigned>(text.substr(1, 2));
  const auto minutes = to_number<unsigned>(rest);
  if (!hours || !minutes || rest.size() != 2 || *hours > 23 || *minutes > 59) return std::nullopt;
  const std::chrono::minutes offset{*hours * 60 + *minutes};
  return text[0] == '-' ? -offset : offset;
}

}  // namespace riffle
