#include "support/operator.hpp"

#include <fstream>

#include <fmt/core.h>

namespace riffle::testing {
namespace {

Words with_http(Words flags, int port) {
  flags.push_back(fmt::format("--http=127.0.0.1:{}", port));
  return flags;
}

}  // namespace

std::string save_as(const std::filesystem::path& path, std::string_view text) {
  std::ofstream{path, std::ios::binary} << text;
  return path;
}

Finished run_to_end(Words command) {
  Process process{std::move(command)};
  eventually("the command ends", [&] { return process.has_ended(); });
  return {process.wait(), process.output()};
}

void await_output(const Process& process, std::string_view text) {
  eventually(text, [&] { return process.output().find(text) != std::string::npos; });
}

void SelfSigned::renew() const {
  const auto made =
      run_to_end({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                  "-nodes", "-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1",
                  "-out", cert, "-keyout", key});
  if (made.status != 0) throw std::runtime_error{"openssl failed: " + made.output};
}

HttpReply curl(const std::string& url, const Words& flags) {
  Words command{"curl", "--silent", "--noproxy", "*", "--write-out", "%{http_code}", url};
  command.insert(command.end(), flags.begin(), flags.end());
  const auto output = run_to_end(command).output;
  const auto status_at = output.size() - 3;
  return {std::stoi(output.substr(status_at)), output.substr(0, status_at)};
}

HttpStack::HttpStack(Words flags, std::string binary)
    : server(database.uri(), with_http(std::move(flags), http_port), std::move(binary)) {}

std::string HttpStack::url(std::string_view path) const {
  return fmt::format("http://127.0.0.1:{}{}", http_port, path);
}

}  // namespace riffle::testing
