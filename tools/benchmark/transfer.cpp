#include <fstream>
#include <thread>

#include "bench.hpp"
#include "machine.hpp"
#include "support/server.hpp"

namespace riffle::benchmark {
namespace {

using Command = std::vector<std::string>;

constexpr double memory_limit_megabytes = 100;

/// The runs of one program.
struct Runs {
  Figure rate{rows_per_second};
  Figure memory{in_megabytes};
};

/// Waits for it to succeed, and returns its peak memory as it was last seen.
double supervise(testing::Process& process) {
  double megabytes = 0;
  while (!process.has_ended()) {
    megabytes = peak_megabytes(process.id()).value_or(megabytes);
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  }
  verify(process.wait() == 0, process.output());
  return megabytes;
}

/// A file of reports, and the programs that move it into MongoDB and out again.
class Transfer {
public:
  Transfer(Bench& bench, std::size_t rows) : bench_(bench), rows_(rows) {
    Fleet{.nodes = 100}.write_file(input_, rows);
  }

  void by_riffle(Runs& imports, Runs& exports) {
    const auto collection = bench_.define("key");
    const auto server = bench_.riffle();
    const auto binary = testing::riffle_binary();
    run(imports, {binary, "import", input_, "--server", server.address(), "--coll", collection});
    run(exports, {binary, "export", "--server", server.address(), "--coll", collection});
    finish(collection);
  }

  void by_mongo_tools(Runs& imports, Runs& exports) {
    const auto collection = bench_.define("key");
    const auto uri = "--uri=" + with_durable_writes(bench_.uri());
    run(imports, {"mongoimport", uri, "--collection", collection, "--file", input_});
    run(exports, {"mongoexport", uri, "--collection", collection});
    finish(collection);
  }

private:
  void run(Runs& runs, Command command) const {
    command.insert(command.begin(), {"sh", "-c", R"(exec "$@" >"$0")", output_});
    bench_.settle();
    const auto start = Clock::now();
    testing::Process process{command};
    runs.memory.add_round({supervise(process)});
    runs.rate.add_round(
        {1000 * static_cast<double>(rows_) / milliseconds_in(Clock::now() - start)});
  }

  void finish(const std::string& collection) const {
    verify(Floor{bench_.uri(), collection}.count() == rows_, "an import lost rows");
    std::ifstream file{output_};
    std::size_t exported = 0;
    for (std::string line; std::getline(file, line);) ++exported;
    verify(exported == rows_, "an export lost or repeated rows");
    std::filesystem::remove(output_);
    bench_.drop(collection);
  }

  Bench& bench_;
  std::size_t rows_;
  testing::Scratch scratch_;
  std::string input_ = scratch_ / "reports.jsonl";
  std::string output_ = scratch_ / "output";
};

std::string transfer_work(std::string_view command, std::size_t rows) {
  return fmt::format("`riffle {}` of {} rows", command, with_commas(rows));
}

void add_memory(Results& results, std::string_view command, std::size_t rows, const Runs& runs) {
  results.bound(transfer_work(command, rows) + ": peak memory", runs.memory,
                memory_limit_megabytes);
}

}  // namespace

void measure_transfer(Bench& bench) {
  const auto rows = bench.scaled(300'000);
  Transfer transfer{bench, rows};
  Runs imports;
  Runs exports;
  Runs mongoimports;
  Runs mongoexports;
  for (std::size_t round = 0; round < bench.longest_rounds(); ++round) {
    transfer.by_riffle(imports, exports);
    transfer.by_mongo_tools(mongoimports, mongoexports);
  }
  bench.results.compare(transfer_work("import", rows), imports.rate, "`mongoimport`",
                        mongoimports.rate, speed_at_least(2));
  bench.results.compare(transfer_work("export", rows), exports.rate, "`mongoexport`",
                        mongoexports.rate, speed_at_least(8));
  add_memory(bench.results, "import", rows, imports);
  add_memory(bench.results, "export", rows, exports);
}

void measure_large_transfer(Bench& bench) {
  const auto rows = bench.scaled(10'000'000);
  Runs imports;
  Runs exports;
  Transfer{bench, rows}.by_riffle(imports, exports);
  add_memory(bench.results, "import", rows, imports);
  add_memory(bench.results, "export", rows, exports);
}

}  // namespace riffle::benchmark
