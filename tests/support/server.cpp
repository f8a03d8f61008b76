#include "support/server.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "support/http_bridge.hpp"

namespace riffle::testing {

std::string riffle_binary() { return RIFFLE_BINARY; }
std::string skipping_binary() { return SKIPPING_BINARY; }

Server::Server(std::string mongo_uri, std::vector<std::string> flags, std::string binary)
    : binary_(std::move(binary)), mongo_uri_(std::move(mongo_uri)), flags_(std::move(flags)) {
  const auto sets_http = [](const auto& flag) { return flag.starts_with("--http"); };
  if (converses_over_http() && std::ranges::none_of(flags_, sets_http)) {
    flags_.push_back("--http=127.0.0.1:" + std::to_string(api_port_.emplace().number()));
    flags_.emplace_back("--http-api");
  }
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

void Server::stop() {
  process_->signal(SIGTERM);
  process_->wait();
}

void Server::skip(std::chrono::milliseconds length) const {
  const auto written = process_->output().size();
  sigqueue(process_->id(), SIGRTMIN, {.sival_int = static_cast<int>(length.count())});
  eventually("the clock has skipped", [&] {
    return process_->output().find("the clock has skipped", written) != std::string::npos;
  });
}

Json Server::time_out(std::string_view request, const std::function<bool()>& is_stuck) const {
  constexpr std::chrono::seconds usual_timeout{30};
  Wire wire{port()};
  wire.send(std::string{request} + '\n');
  eventually("the request is stuck", is_stuck);
  skip(usual_timeout);
  return wire.read().at("error");
}

Wire Server::connect() const {
  return Wire{port(), api_port_ ? std::optional{api_port_->number()} : std::nullopt};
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
