#include "faults/gauges.hpp"

#include <algorithm>
#include <set>

#include <catch2/catch_test_macros.hpp>
#include <catch2/interfaces/catch_interfaces_capture.hpp>
#include <fmt/core.h>

#include "riffle/api/limit_table.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/time.hpp"

namespace riffle::testing {
namespace {

double megabytes_in_status(Server& server, std::string_view label) {
  const auto status = read_file(fmt::format("/proc/{}/status", server.process().id()));
  const auto kibibytes = std::stod(status.substr(status.find(label)).substr(label.size()));
  return kibibytes * 1024 / 1e6;
}

/// The counts that `stats` has only once they are above zero.
std::set<std::string> optional_counts(Wire& wire) {
  std::set<std::string> pointers;
  const auto help = wire.ok("help");
  for (const auto& op : help.at("ops").as_array()) {
    pointers.insert(fmt::format("/ops/{}/count", text_of(op.at("op"))));
    pointers.insert(fmt::format("/ops/{}/errors", text_of(op.at("op"))));
  }
  for (int code = 0; code <= static_cast<int>(Code::unavailable); ++code) {
    pointers.insert(fmt::format("/errors/{}", name_of(static_cast<Code>(code))));
  }
  for (const auto& limit : api::limit_table)
    pointers.insert(fmt::format("/refusals/{}", limit.name));
  return pointers;
}

}  // namespace

double resident_megabytes(Server& server) { return megabytes_in_status(server, "VmRSS:"); }

void check_peak_memory(Server& server, double most_megabytes) {
  const auto peak = megabytes_in_status(server, "VmHWM:");
  report(fmt::format("{:.0f} MB at most", peak));
  if (!is_sanitized) CHECK(peak < most_megabytes);
}

std::int64_t figure(Wire& wire, std::string_view pointer) {
  const auto stats = wire.ok("stats");
  boost::system::error_code absent;
  const auto* found = stats.find_pointer(pointer, absent);
  if (found != nullptr) return found->to_number<std::int64_t>();
  static const auto may_be_absent = optional_counts(wire);
  if (may_be_absent.contains(std::string{pointer})) return 0;
  throw std::runtime_error{fmt::format("stats has no figure {}", pointer)};
}

void await_figure(Wire& wire, std::string_view pointer, std::int64_t least) {
  eventually(pointer, [&] { return figure(wire, pointer) >= least; });
}

Numbers watched(Wire& watcher, std::size_t count) {
  Numbers numbers;
  for (const auto give_up = Clock::now() + std::chrono::minutes{1};
       numbers.size() < count && Clock::now() < give_up;) {
    std::ranges::copy(numbers_in(watcher.read()), std::back_inserter(numbers));
  }
  return numbers;
}

void report(std::string_view measurement) {
  fmt::print("{}: {}\n", Catch::getResultCapture().getCurrentTestName(), measurement);
}

}  // namespace riffle::testing
