#include "load.hpp"

#include <cstring>

#include <fmt/core.h>
#include <sys/socket.h>

#include "riffle/base/limits.hpp"

namespace riffle::benchmark {
namespace {

void verify_reply(std::string_view reply, const Exchange& exchange) {
  const auto& expected = exchange.expected;
  if (memmem(reply.begin(), reply.size(), expected.data(), expected.size()) != nullptr) return;
  verify(false, fmt::format("{:.200} lacks {}", reply, expected));
}

}  // namespace

Connections::Connections(int port, std::size_t count) : unfinished_(count), chunk_(256 * kibibyte) {
  for (std::size_t i = 0; i < count; ++i) {
    sockets_.push_back({.fd = wires_.emplace_back(port).descriptor(), .events = POLLIN});
  }
}

bool Connections::receive(Duration patience, const OnLine& on_line) {
  if (poll(sockets_.data(), sockets_.size(), static_cast<int>(patience.count())) <= 0) return false;
  for (std::size_t i = 0; i < sockets_.size(); ++i) {
    if (sockets_[i].revents != 0) read_from(i, on_line);
  }
  return true;
}

void Connections::await(const OnLine& on_line) {
  verify(receive(std::chrono::minutes{1}, on_line), "no reply came for a minute");
}

void Connections::read_from(std::size_t connection, const OnLine& on_line) {
  const auto size = recv(sockets_[connection].fd, chunk_.data(), chunk_.size(), 0);
  verify(size > 0, "the server closed a connection");
  std::string_view bytes{chunk_.data(), static_cast<std::size_t>(size)};
  auto& unfinished = unfinished_[connection];
  for (auto end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    const auto rest_of_line = bytes.substr(0, end);
    on_line(connection, unfinished.empty() ? rest_of_line : unfinished.append(rest_of_line));
    unfinished.clear();
    bytes.remove_prefix(end + 1);
  }
  unfinished += bytes;
}

void Connections::play(const Script& script, std::size_t window) {
  std::vector<std::deque<const Exchange*>> in_flight(wires_.size());
  auto unsent = script.begin();
  std::size_t answered = 0;
  const OnLine on_reply = [&](std::size_t connection, std::string_view reply) {
    verify_reply(reply, *in_flight[connection].at(0));
    in_flight[connection].pop_front();
    ++answered;
  };
  for (std::string bytes; answered < script.size();) {
    for (std::size_t i = 0; i < wires_.size(); ++i) {
      for (bytes.clear(); in_flight[i].size() < window && unsent != script.end(); ++unsent) {
        bytes += unsent->request;
        in_flight[i].push_back(&*unsent);
      }
      send(i, bytes);
    }
    await(on_reply);
  }
}

Samples Connections::time_each(const Script& script, std::size_t rows) {
  Samples latencies;
  for (const auto& exchange : script) {
    const auto start = Clock::now();
    ask(exchange.request, [&](std::string_view reply) {
      latencies.push_back(milliseconds_since(start));
      verify_reply(reply, exchange);
      verify(rows_in(reply) == rows, "a reply has too few or too many rows");
    });
  }
  return latencies;
}

TimedReply Connections::time_one(std::string_view request) {
  TimedReply timed;
  const auto start = Clock::now();
  ask(request, [&](std::string_view reply) {
    timed.milliseconds = milliseconds_since(start);
    timed.reply = testing::parse(reply);
  });
  return timed;
}

void Connections::ask(std::string_view request,
                      const std::function<void(std::string_view)>& on_line) {
  bool has_more = true;
  const OnLine on_reply = [&](std::size_t /*connection*/, std::string_view line) {
    on_line(line);
    has_more = line.starts_with(R"({"ok":true,"more":true)");
  };
  send(0, request);
  while (has_more) await(on_reply);
}

std::size_t rows_in(std::string_view reply) {
  constexpr std::string_view start = R"({"key":)";
  std::size_t rows = 0;
  for (auto at = reply.find(start); at != std::string_view::npos; at = reply.find(start, at + 1)) {
    ++rows;
  }
  return rows;
}

void verify(bool holds, std::string_view what) {
  if (!holds) throw std::runtime_error{fmt::format("wrong answer: {}", what)};
}

}  // namespace riffle::benchmark
