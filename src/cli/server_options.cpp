#include "riffle/cli/server_options.hpp"

#include <cstdlib>

#include "riffle/base/duration.hpp"
#include "riffle/base/text.hpp"
#include "riffle/base/trim.hpp"
#include "riffle/cli/command.hpp"
#include "riffle/cli/display/output.hpp"
#include "riffle/cli/file.hpp"

namespace riffle::cli {
namespace {

void set_address(client::Settings& settings, std::string_view address) {
  auto host = address;
  std::optional port = settings.port;
  if (const auto colon = host.rfind(':'); colon != std::string_view::npos && !host.ends_with(']')) {
    port = to_number<std::uint16_t>(host.substr(colon + 1));
    host = host.substr(0, colon);
  }
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (!port || host.empty() || (!bracketed && host.find(':') != std::string_view::npos)) {
    throw UsageError{"--server must be HOST:PORT or [IPV6]:PORT, not " + cite(address)};
  }
  settings.host = host;
  settings.port = *port;
}

std::string token_from(const std::string& path) {
  if (path.empty()) {
    const char* token = std::getenv("RIFFLE_TOKEN");  // NOLINT(concurrency-mt-unsafe): never set
    return token == nullptr ? "" : token;
  }
  const auto text = File::open(path).read_all();
  const auto token = trimmed(without_byte_order_mark(text));
  if (token.empty() || token.find_first_of(" \t\r\n") != std::string_view::npos) {
    throw UsageError{"--token-file must hold one token and nothing else"};
  }
  return std::string{token};
}

}  // namespace

void ServerOptions::declare(Options& options) {
  options.add(address, {"--server", "HOST:PORT", "The riffle server", "RIFFLE_SERVER"});
  options.add(token_file, {"--token-file", "FILE", "A file with the token; else RIFFLE_TOKEN"});
  options.add(tls, {"--tls", "", "Connect by TLS, trusting the system's authorities"});
  options.add(tls_ca, {"--tls-ca", "FILE", "Connect by TLS, trusting these authorities"});
  options.add(timeout, {"--timeout", "DURATION", "How long one request may take"});
  options.add(retry_for, {"--retry-for", "DURATION", "How long to wait out an outage, or forever"});
}

client::Settings ServerOptions::settings() const {
  client::Settings settings{.token = token_from(token_file), .tls = tls, .tls_ca = tls_ca};
  set_address(settings, address);
  as_usage([&] {
    settings.timeout = parse_duration(timeout, "--timeout");
    settings.retry_for =
        retry_for == "forever" ? Duration::max() : parse_duration(retry_for, "--retry-for");
  });
  settings.on_retry = [](const client::Error& error) { note("{}; trying again", error.what()); };
  return settings;
}

}  // namespace riffle::cli
