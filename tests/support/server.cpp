#include "support/server.hpp"

#include <chrono>
#include <thread>

namespace riffle::testing {

std::string riffle_binary() { return RIFFLE_BINARY; }

Server::Server(std::string mongo_uri, std::vector<std::string> flags, std::string binary)
    : binary_(std::move(binary)), mongo_uri_(std::move(mongo_uri)), flags_(std::move(flags)) {
  start();
}

// LeakSanitizer looks only at a process that exits by itself.
Server::~Server() {
  if (!is_sanitized || !process_) return;
  process_->signal(SIGTERM);
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::seconds{5};
  while (!process_->has_ended() && std::chrono::steady_clock::now() < give_up) {
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
}

void Server::start() {
  std::vector<std::string> command{binary_, "serve", "--listen", address(), "--mongo", mongo_uri_};
  command.insert(command.end(), flags_.begin(), flags_.end());
  process_.emplace(command);
  eventually("riffle listens", [this] {
    if (process_->has_ended()) throw std::runtime_error{"riffle ended: " + process_->output()};
    return process_->output().find("listens on") != std::string::npos;
  });
}

}  // namespace riffle::testing
