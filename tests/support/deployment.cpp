#include "support/deployment.hpp"

#include <cstdlib>

#include "support/cluster.hpp"

namespace riffle::testing {

using boost::json::object;

Deployment& Deployment::shared() {
  const char* variable = std::getenv("RIFFLE_TEST_ON");  // NOLINT(concurrency-mt-unsafe): never set
  const std::string_view shape = variable == nullptr ? "" : variable;
  if (shape.empty()) return Mongod::shared();
  if (shape == "sharded") return Cluster::shared();
  if (shape != "standalone") throw std::runtime_error{"RIFFLE_TEST_ON is standalone or sharded"};
  static Mongod standalone{Mongod::Kind::standalone};
  return standalone;
}

std::int64_t Deployment::commands_so_far() const {
  const auto status = administer(boost::json::object{{"serverStatus", 1}});
  std::int64_t total = 0;
  for (const auto& [name, command] : status.at_pointer("/metrics/commands").as_object()) {
    if (command.is_object() && command.as_object().contains("total"))
      total += command.at("total").to_number<std::int64_t>();
  }
  return total;
}

bool Deployment::is_standalone() const {
  return !is_sharded() && !administer(object{{"isMaster", 1}}).as_object().contains("setName");
}

bool Deployment::is_sharded() const {
  return administer(object{{"isMaster", 1}}).as_object().contains("msg");
}

bool Deployment::is_at_least(int major) const {
  return administer(object{{"buildInfo", 1}}).at("versionArray").at(0).as_int64() >= major;
}

}  // namespace riffle::testing
