#include "cli/client_options.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include "cli/file.hpp"
#include "cli/terminal.hpp"
#include "riffle/base/duration.hpp"
#include "riffle/base/text.hpp"
#include "riffle/codec/json_writer.hpp"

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

// To the library, empty means not given: an unset shell variable would widen the selection.
std::string never_empty(const std::optional<std::string>& value, const std::string& flag) {
  if (value && value->empty()) throw UsageError{flag + " is empty"};
  return value.value_or("");
}

/// Values of one name mean any of them, and all else must hold together.
std::string json_of_match(const std::vector<std::string>& given) {
  std::map<std::string, std::vector<std::string>> values;
  std::vector<std::string> objects;
  for (const auto& text : given) {
    if (trimmed(text).starts_with('{')) {
      objects.push_back(text);
    } else {
      auto [name, value] = name_and_value(text, "--match");
      values[name].push_back(std::move(value));
    }
  }
  if (!values.empty()) {
    json::Writer out{objects.emplace_back()};
    out.object([&] {
      for (const auto& label : values) {
        out.key(label.first).object([&] {
          out.key("in").array([&] {
            for (const auto& value : label.second) out.value(value);
          });
        });
      }
    });
  }
  return fmt::format(objects.size() > 1 ? fmt::runtime(R"({{"$and":[{}]}})") : fmt::runtime("{}"),
                     fmt::join(objects, ","));
}

}  // namespace

std::pair<std::string, std::string> name_and_value(std::string_view text, std::string_view flag) {
  const auto sign = text.find('=');
  // An empty value is more likely an unset variable of the shell.
  if (sign == std::string_view::npos || sign == 0 || sign + 1 == text.size() || !is_utf8(text) ||
      text[sign - 1] == '!')
    throw UsageError{fmt::format("{} must be NAME=VALUE, not {}", flag, cite(text))};
  return {std::string{text.substr(0, sign)}, std::string{text.substr(sign + 1)}};
}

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

void QueryOptions::declare_collection(Options& options) {
  options.add(collection, {"--coll", "NAME", "The collection; else the server's default"});
}

void QueryOptions::declare_nodes(Options& options) {
  options.add(nodes, {"--node", "ID", "A node; repeat it for several, or leave it out for all"});
  options.add(prefix, {.name = "--prefix",
                       .value = "TEXT",
                       .help = "Every node whose id begins with this",
                       .excludes = "--node"});
  declare_match(options);
}

void QueryOptions::declare_match(Options& options) {
  options.add(match, {"--match", "NAME=VALUE",
                      "Only nodes with this label, while they have it; repeat it, or give JSON"});
}

void QueryOptions::declare_group_by(Options& options) {
  options.add(group_by,
              {"--group-by", "NAME", "Pool the nodes by this label; repeat it for several"});
}

void QueryOptions::declare_selection(Options& options) {
  declare_collection(options);
  declare_nodes(options);
  options.add(where, {"--where", "JSON", R"(Tests on the data, such as {"temp":{"gt":80}})"});
}

void QueryOptions::declare_range(Options& options) {
  options.add(from, {"--from", "TIME", "The start, included: 2021-01-13, now-15m, ..."});
  options.add(to, {"--to", "TIME", "The end, excluded"});
  declare_zone(options);
}

void QueryOptions::declare_fields(Options& options) {
  options.add(fields, {"--field", "PATH", "A field to keep; repeat it for several"});
}

void QueryOptions::declare_zone(Options& options) {
  options.add(zone, {"--tz", "ZONE", "The zone of local times, such as Europe/London or +08:00"});
}

client::Query QueryOptions::query() const {
  return {.collection = never_empty(collection, "--coll"),
          .nodes = nodes.empty() ? std::nullopt : std::optional{nodes},
          .from = never_empty(from, "--from"),
          .to = never_empty(to, "--to"),
          .zone = never_empty(zone, "--tz"),
          .where = never_empty(where, "--where"),
          .fields = fields,
          .prefix = prefix,
          .having = never_empty(having, "--having"),
          .match = json_of_match(match),
          .group_by = group_by};
}

std::optional<Zone> QueryOptions::display_zone() const {
  if (!zone) return std::nullopt;
  return as_usage([this] { return Zone::named(*zone, "--tz"); });
}

void RequestOptions::declare(Options& options, Option option) {
  if (const auto name = option.name; option.value.empty() && option.choices.empty()) {
    options.add(flags_[name], std::move(option));
  } else {
    options.add(texts_[name], std::move(option));
  }
}

void RequestOptions::add_to(client::Request& request) const {
  const auto field_of = [](std::string name) {
    std::ranges::replace(name, '-', '_');
    return name.erase(0, 2);
  };
  for (const auto& [name, is_on] : flags_) {
    if (is_on) request.set(field_of(name), *is_on);
  }
  for (const auto& [name, text] : texts_) {
    if (text) request.set(field_of(name), *text);
  }
}

}  // namespace riffle::cli
