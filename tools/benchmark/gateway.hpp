#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "generator.hpp"

namespace riffle::benchmark {

/// A running riffle, or the peer. Each is new, so that no cache or change stream carries over.
class Gateway {
public:
  /// `command` is given `--listen` and `--mongo`. Returns once it listens.
  Gateway(std::vector<std::string> command, const std::string& uri, pid_t mongod);

  int port() const { return port_; }
  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }
  std::string log() const { return process_.output(); }

  Generator connect(std::size_t connections = 1) const {
    return {port_, {process_.id(), mongod_}, connections};
  }

  /// To another of its ports.
  Generator connect_to(int port) const { return {port, {process_.id(), mongod_}, 1}; }

  /// Times `work`, in which it is to move so many rows.
  Round time(std::size_t rows, const std::function<void()>& work) const {
    return Workers{process_.id(), mongod_}.time(rows, work);
  }

private:
  std::vector<std::string> with_flags(std::vector<std::string> command,
                                      const std::string& uri) const;

  pid_t mongod_;
  int port_ = testing::free_port();
  testing::Process process_;
};

}  // namespace riffle::benchmark
