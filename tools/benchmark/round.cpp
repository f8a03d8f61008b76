#include "round.hpp"

#include <ctime>
#include <system_error>

#include <unistd.h>

#include "machine.hpp"

namespace riffle::benchmark {
namespace {

clockid_t cpu_clock_of(pid_t process) {
  clockid_t clock = 0;
  const int failure = clock_getcpuclockid(process, &clock);
  if (failure != 0) throw std::system_error{failure, std::system_category(), "a process has ended"};
  return clock;
}

/// The milliseconds that a clock has counted since this was made.
class Stopwatch {
public:
  explicit Stopwatch(clockid_t clock) : clock_(clock) {}

  double read() const { return milliseconds_in(now() - start_); }

private:
  std::chrono::nanoseconds now() const {
    timespec time{};
    if (clock_gettime(clock_, &time) != 0) throw std::system_error{errno, std::system_category()};
    return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
  }

  clockid_t clock_;
  std::chrono::nanoseconds start_ = now();
};

}  // namespace

Round Workers::time(std::size_t rows, const std::function<void()>& work) const {
  const Stopwatch own{cpu_clock_of(gateway.value_or(getpid()))};
  const Stopwatch mongo{cpu_clock_of(mongod)};
  const Stopwatch generator{CLOCK_THREAD_CPUTIME_ID};
  const Stopwatch wall{CLOCK_MONOTONIC};
  work();
  Round round{
      .rows = rows, .elapsed = wall.read(), .own_cpu = own.read(), .mongo_cpu = mongo.read()};
  if (gateway) {
    round.generator_cpu = generator.read();
    round.megabytes = peak_megabytes(*gateway);
  }
  return round;
}

void Record::add(const Round& round) {
  const auto thousands = static_cast<double>(round.rows) / 1000;
  rate.add_round({1e6 * thousands / round.elapsed});
  latency.add_round(round.latencies);
  own_cpu.add_round({round.own_cpu / thousands});
  mongo_cpu.add_round({round.mongo_cpu / thousands});
  if (round.megabytes) memory.add_round({*round.megabytes});
  if (round.generator_cpu) generator.add_round({100 * *round.generator_cpu / round.elapsed});
}

std::vector<Record> take_turns(std::size_t rounds, const std::vector<Contender>& contenders) {
  std::vector<Record> records;
  records.reserve(contenders.size());
  for (const auto& contender : contenders) records.push_back({contender.name});
  for (std::size_t round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i) records[i].add(contenders[i].play());
  }
  return records;
}

std::vector<Record> warm_up_and_take_turns(std::size_t rounds,
                                           const std::vector<Contender>& contenders) {
  take_turns(1, contenders);
  return take_turns(rounds, contenders);
}

double milliseconds_in(Clock::duration duration) {
  return std::chrono::duration<double, std::milli>{duration}.count();
}

}  // namespace riffle::benchmark
