#include "faults/faults.hpp"

#include <fmt/core.h>

namespace riffle::testing {

std::int64_t set_fail_point(const Deployment& mongo, const Json& mode, const Object& data) {
  return mongo
      .administer(Object{{"configureFailPoint", "failCommand"}, {"mode", mode}, {"data", data}})
      .at("count")
      .as_int64();
}

Held::Held(const Database& database, std::string_view collection, std::string_view command,
           Duration each)
    : mongo_(database.deployment()),
      held_before_(set_fail_point(mongo_, Object{{"skip", 1}},
                                  {{"failCommands", List(1, Json(command))},
                                   {"namespace", fmt::format("{}.{}", database.name(), collection)},
                                   {"blockConnection", true},
                                   {"blockTimeMS", each.count()}})) {}

Held::~Held() { set_fail_point(mongo_, "off"); }

void Held::await_one() const {
  mongo_.administer(Object{{"waitForFailPoint", "failCommand"},
                           {"timesEntered", held_before_ + 1},
                           {"maxTimeMS", 60'000}});
}

}  // namespace riffle::testing
