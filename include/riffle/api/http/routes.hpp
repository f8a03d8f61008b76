#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "riffle/api/http/exchange.hpp"
#include "riffle/api/http/format.hpp"
#include "riffle/api/http/v1/comma_warning.hpp"
#include "riffle/api/op.hpp"

namespace riffle::api::http {

/// One request on its way to an op.
struct Call {
  HttpRequest request;
  /// What follows the route's path, still escaped.
  std::string segment;
  /// Unzipped. Whatever is left here once the arguments are read is the op's payload.
  std::string body;
  json::Tree arguments;
  /// What the reply echoes, as JSON.
  std::string id;
  std::unique_ptr<Format> format;
  /// For its first reply.
  CommaWarning comma_warning;

  /// Makes the arguments an object with these members.
  void set_arguments(std::invocable<json::Writer&> auto write_members) {
    std::string text;
    json::Writer out{text};
    out.object([&] { write_members(out); });
    arguments.parse(text);
  }

  /// Makes the body the arguments. Throws unless it is a JSON object.
  void take_body_as_arguments();
};

/// What a route is for, which decides who is let in.
enum class Purpose : std::uint8_t {
  /// Health and metrics. They are answered for any site.
  monitoring,
  /// The web page's own files. They have the Host check.
  page,
  /// It reads or writes data, and has the Host and Origin checks.
  data,
};

/// How a family of routes is asked and answered.
struct Dialect {
  std::unique_ptr<Format> (*make_format)(const HttpRequest& request, const Op& op);
  /// Sets the call's arguments, and may choose another format.
  void (*read)(Call& call, const Op& op, const Limits& limits);
  /// The token that the request shows, if any.
  std::optional<std::string> (*token_of)(const HttpRequest& request);
  Purpose purpose = Purpose::data;
  /// It needs `--http-api`, and takes bodies as long as a line.
  bool is_api = true;
};

struct Route {
  /// As an `Allow` header lists them.
  std::string_view methods;
  /// One that ends in a slash, except `/` itself, takes one more segment.
  std::string path;
  const Dialect& dialect;
  Op op;

  bool allows(std::string_view method) const;
};

std::span<const Route> routes();

/// Null if there is none for this path.
const Route* find_route(std::string_view path);

/// Where each op is found, by its name.
inline constexpr std::string_view ops_path = "/v1/";

namespace handlers {

Handler health, readiness, metrics;
Handler spring_get, spring_latest, spring_page, spring_aggregate;
Handler openapi, ingest, influx_write, influx_ping, web_file;
PutReader read_webhook, read_points;

}  // namespace handlers

/// All but `auth`, since each request brings its own token.
bool is_served_over_http(const Op& op);

/// Finds a file of the web page, and chooses the format that suits it.
void read_web_call(Call& call, const Op& op, const Limits& limits);

}  // namespace riffle::api::http
