#include "support/shell.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

#include <fmt/core.h>

namespace riffle::testing {

std::vector<std::string> Outcome::lines() const {
  std::vector<std::string> lines;
  std::istringstream text{out};
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

std::vector<std::string> Shell::command(std::string_view script) const {
  constexpr std::string_view setup =
      R"(set -o pipefail; cd "$1"; export PATH="${2%/*}:$PATH" RIFFLE_SERVER="$3"; )"
      "unset RIFFLE_TOKEN; exec </dev/null\n";
  return {"bash",          "-c",    std::string{setup}.append(script), "bash", folder_ / "",
          riffle_binary(), address_};
}

Outcome Shell::run(std::string_view script) const {
  Process process{command(fmt::format("exec 2>.errors\n{}", script))};
  eventually(fmt::format("this ends: {}", script), [&] { return process.has_ended(); });
  return {process.wait(), process.output(), read(".errors")};
}

Outcome Shell::ok(std::string_view script) const {
  auto outcome = run(script);
  if (outcome.status == 0) return outcome;
  throw std::runtime_error{fmt::format("{} gave {}: {}", script, outcome.status, outcome.err)};
}

std::string Shell::on_terminal(std::string_view script, std::string_view keys) const {
  write(".script", fmt::format("stty cols 80 rows 24\n{}\n", script));
  write(".keys", keys);
  auto shown = ok("script -qec 'bash .script' /dev/null <.keys").out;
  std::erase(shown, '\r');
  return shown;
}

void Shell::write(std::string_view name, std::string_view text) const {
  std::ofstream{folder_ / name, std::ios::binary} << text;
}

void ShellStack::store_counting(int count, std::string_view node) {
  constexpr int batch = 5000;
  for (int first = 0; first < count; first += batch) {
    std::string reports;
    for (int n = first; n < std::min(first + batch, count); ++n) {
      reports += fmt::format(R"(,{{"node":"{0}","time":{1},"data":{{"n":{1}}}}})", node, n);
    }
    wire.ok(fmt::format(R"({{"op":"put","reports":[{}]}})", reports.substr(1)));
  }
}

}  // namespace riffle::testing
