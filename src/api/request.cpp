#include "riffle/api/request.hpp"

#include "riffle/base/duration.hpp"
#include "riffle/model/definition.hpp"

namespace riffle::api {
namespace {

constexpr Duration usual_timeout = std::chrono::seconds{30};
constexpr Duration longest_timeout = std::chrono::weeks{1};

}  // namespace

Request::Request(Arguments given, const engine::Settings& settings)
    : arguments(given),
      limits(settings.limits),
      collection(settings.collection),
      times{settings.zone, wall_time()},
      timeout(usual_timeout),
      deadline(Clock::now() + timeout) {}

void Request::read_common_fields() {
  if (const auto name = arguments.text("coll")) {
    check_collection_name(*name, "coll");
    collection = *name;
  }
  if (const auto name = arguments.text("tz")) times.zone = Zone::named(*name, "tz");
  if (const auto text = arguments.text("timeout")) {
    timeout = parse_duration(*text, "timeout");
    if (timeout == Duration{0} || timeout > longest_timeout) {
      throw bad_field("timeout", "must be from 1ms to 1w");
    }
    deadline = Clock::now() + timeout;
  }
}

}  // namespace riffle::api
