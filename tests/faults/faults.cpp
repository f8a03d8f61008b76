#include "faults/faults.hpp"

#include <fmt/core.h>

#include "riffle/model/definition.hpp"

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

void overrun_oplog(const Database& database) {
  const auto checkpoint =
      database.find(lease_collection).at(0).at_pointer("/collections/0/checkpoint");
  const Object resume{{"$changeStream", Object{{"startAtOperationTime", checkpoint}}}};
  eventually("the oplog has lost the checkpoint", [&] {
    database.insert("ballast", List{Json(Object{{"text", std::string(200'000, 'x')}})});
    try {
      database.command(
          Object{{"aggregate", "reports"}, {"pipeline", List{Json(resume)}}, {"cursor", Object{}}});
      return false;
    } catch (const std::exception&) {
      return true;
    }
  });
}

}  // namespace riffle::testing
