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
