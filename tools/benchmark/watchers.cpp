#include <set>

#include "bench.hpp"

namespace riffle::benchmark {
namespace {

constexpr Duration between_reports{1};

/// Watchers, and one more connection that puts reports on a fixed schedule.
class Broadcast {
public:
  Broadcast(int port, const Fleet& fleet, std::size_t watchers, std::size_t reports)
      : fleet_(fleet),
        connections_(port, watchers + 1),
        writer_(watchers),
        received_(watchers, std::vector<bool>(reports)) {
    for (std::size_t report = 0; report < reports; ++report) {
      puts_.push_back(fleet.put_line(report));
    }
    delays_.reserve(watchers * reports);
  }

  /// For each watcher and report, the time from when the put was due to when the row came.
  Samples run() {
    start_watching();
    start_ = Clock::now();
    const auto give_up = due(puts_.size()) + std::chrono::minutes{1};
    const Connections::OnLine on_line = std::bind_front(&Broadcast::take_line, this);
    while (delays_.size() < received_.size() * puts_.size()) {
      verify(Clock::now() < give_up, "a watcher missed a report");
      send_due_puts();
      connections_.receive(between_reports, on_line);
    }
    return delays_;
  }

private:
  Clock::time_point due(std::size_t report) const {
    return start_ + static_cast<int>(report) * between_reports;
  }

  void start_watching() {
    const auto request = request_line("watch", fleet_.collection, R"("resume":null)");
    for (std::size_t i = 0; i < received_.size(); ++i) connections_.send(i, request);
    std::set<std::size_t> begun;
    testing::eventually("every watch has begun", [&] {
      connections_.receive({}, [&](std::size_t watcher, std::string_view line) {
        take_line(watcher, line);
        begun.insert(watcher);
      });
      return begun.size() == received_.size();
    });
  }

  void send_due_puts() {
    std::string bytes;
    while (sent_ < puts_.size() && due(sent_) <= Clock::now()) bytes += puts_[sent_++];
    connections_.send(writer_, bytes);
  }

  void take_line(std::size_t connection, std::string_view line) {
    constexpr std::string_view before_key = R"({"key":")";
    verify(line.starts_with(R"({"ok":true)"), line);
    const auto now = milliseconds_in(Clock::now() - start_);
    for (auto at = line.find(before_key); at != std::string_view::npos;
         at = line.find(before_key)) {
      line.remove_prefix(at + before_key.size());
      take_row(connection, fleet_.report_at(line.substr(0, line.find('"'))), now);
    }
  }

  void take_row(std::size_t watcher, std::size_t report, double milliseconds) {
    auto has_come = received_.at(watcher).at(report);
    verify(!has_come, "a watcher got a report twice");
    has_come = true;
    delays_.push_back(milliseconds - static_cast<double>(report * between_reports.count()));
  }

  const Fleet& fleet_;
  Connections connections_;
  std::size_t writer_;
  std::vector<std::string> puts_;
  std::size_t sent_ = 0;
  std::vector<std::vector<bool>> received_;
  Clock::time_point start_;
  Samples delays_;
};

}  // namespace

void measure_watchers(Bench& bench) {
  constexpr std::size_t watchers = 500;
  Figure delay{in_milliseconds};
  for (std::size_t round = 0; round < bench.long_rounds(); ++round) {
    const auto fleet = bench.fleet(100);
    const auto riffle = bench.riffle();
    delay.add_round(Broadcast{riffle.port(), fleet, watchers, bench.scaled(5'000)}.run());
  }
  bench.results.bound("500 watchers each get all of 1,000 reports a second: delay", delay, 1'000);
}

}  // namespace riffle::benchmark
