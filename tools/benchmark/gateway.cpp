#include "gateway.hpp"

namespace riffle::benchmark {

Gateway::Gateway(std::vector<std::string> command, const std::string& uri, pid_t mongod)
    : mongod_(mongod), process_(with_flags(std::move(command), uri)) {
  testing::eventually("the gateway listens", [this] {
    if (process_.has_ended()) throw std::runtime_error{"a gateway did not start: " + log()};
    return log().find("listens on") != std::string::npos;
  });
}

std::vector<std::string> Gateway::with_flags(std::vector<std::string> command,
                                             const std::string& uri) const {
  command.insert(command.end(), {"--listen", address(), "--mongo", uri});
  return command;
}

}  // namespace riffle::benchmark
