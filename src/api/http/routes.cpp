#include "riffle/api/http/routes.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include <fmt/core.h>

#include "api/http/influx.hpp"
#include "api/http/v1/csv.hpp"
#include "riffle/api/arguments/arguments.hpp"
#include "riffle/api/http/access.hpp"
#include "riffle/api/http/spring.hpp"
#include "riffle/api/http/url.hpp"
#include "riffle/api/op.hpp"
#include "riffle/base/text.hpp"
#include "riffle/model/number.hpp"

namespace riffle::api::http {
namespace {

enum class Output : std::uint8_t { json, csv };
constexpr Names<Output, 2> output_names{{"json", "csv"}};

/// It is parsed alone, so that it cannot reach beyond its own field.
json::Raw checked_json(const Parameter& parameter) try {
  json::Tree{}.parse(parameter.value);
  return {parameter.value};
} catch (const Error& error) {
  throw Error{error.code(), fmt::format("in {}, {}", parameter.name, error.what()), parameter.name};
}

/// What does not suit its type is written as text, for the op to refuse in its own words.
void write_parameter(json::Writer& out, const Parameter& parameter, Field::Type type) {
  using Type = Field::Type;
  const auto& text = parameter.value;
  const auto integer = to_number<std::int64_t>(text);
  // Any other time stays text, so that 2024 is refused instead of being taken for seconds.
  if ((type == Type::integer && integer) || (type == Type::time && integer == 0)) {
    out.value(*integer);
  } else if (type == Type::flag && (text.empty() || equal_ignoring_case(text, "true"))) {
    out.value(true);
  } else if (type == Type::flag && equal_ignoring_case(text, "false")) {
    out.value(false);
  } else if (Field::is_json(type) || (type == Type::number && number_in_text(text))) {
    out.value(checked_json(parameter));
  } else {
    out.value(text);
  }
}

void write_query(json::Writer& out, const Query& query) {
  std::map<std::string_view, std::vector<std::string_view>> lists;
  for (const auto& parameter : query.parameters()) {
    const auto* field = find_field(parameter.name);
    const auto type = field == nullptr ? Field::Type::text : field->type;
    if (type == Field::Type::texts) {
      lists[parameter.name].push_back(parameter.value);
    } else {
      write_parameter(out.key(parameter.name), parameter, type);
    }
  }
  for (const auto& list : lists) {
    out.key(list.first).array([&] {
      for (const auto item : list.second) out.value(item);
    });
  }
}

void read_arguments(Call& call, const Query& query) {
  if (call.request.method != "POST") {
    if (!call.body.empty()) throw bad_field("the body", "needs a POST; a GET has its query");
    call.set_arguments([&](json::Writer& out) { write_query(out, query); });
    return;
  }
  if (!query.parameters().empty()) {
    throw bad_field(query.parameters().front().name,
                    "belongs in the body of a POST, not in its query");
  }
  if (call.body.empty()) call.body = "{}";
  call.take_body_as_arguments();
}

/// JSON, or for a stream, JSON Lines or events.
std::unique_ptr<Format> make_op_format(const HttpRequest& request, const Op& op) {
  const bool wants_events = request.accept.find("text/event-stream") != std::string::npos;
  if (wants_events && op.handle == api::handlers::watch) return std::make_unique<EventFormat>();
  if (op.answer == Answer::stream) return std::make_unique<JsonLinesFormat>();
  return std::make_unique<Format>();
}

/// From the body of a POST, or the query of a GET.
void read_op_call(Call& call, const Op& op, const Limits& limits) {
  Query query{call.request.target};
  const auto output =
      Arguments::choose(query.take("format").value_or("json"), "format", output_names);
  read_arguments(call, query);
  call.id = checked_id_of(call.arguments.root());
  const Arguments arguments{call.arguments.root()};
  if (!equal_ignoring_case(arguments.text("op").value_or(op.name), op.name)) {
    throw bad_field("op", fmt::format("must be {}, as the path says, or be left out", op.name));
  }
  if (output == Output::csv) call.format = make_csv_format(op, arguments, limits);
  call.comma_warning = CommaWarning{query};
}

/// From the path and the query. The body stays, as the payload.
void read_ingest_call(Call& call, const Op& /*op*/, const Limits& /*limits*/) {
  Query query{call.request.target};
  query.take("event");  // ChirpStack adds it to every URL.
  const auto collection = percent_decoded(call.segment);
  check_collection_name(collection, "coll");
  call.set_arguments([&](json::Writer& out) {
    out.member("coll", collection);
    for (const auto& [name, value] : query.parameters()) out.member(name, value);
  });
  call.id = id_of(call.arguments.root());
}

template <class Kind>
std::unique_ptr<Format> make(const HttpRequest& /*request*/, const Op& /*op*/) {
  return std::make_unique<Kind>();
}

std::optional<std::string> bearer_of(const HttpRequest& request) {
  return credentials_of(request, "Bearer");
}

/// The arguments are the body of a POST, or else just `segment`.
void read_plain_call(Call& call, const Op& /*op*/, const Limits& /*limits*/) {
  if (call.request.method == "POST") {
    call.take_body_as_arguments();
  } else {
    call.set_arguments([&](json::Writer& out) { out.member("segment", call.segment); });
  }
}

constexpr Dialect text_dialect{make<TextFormat>, read_plain_call, bearer_of, Purpose::monitoring,
                               false};
constexpr Dialect metrics_dialect{make<PrometheusFormat>, read_plain_call, bearer_of,
                                  Purpose::monitoring, false};
constexpr Dialect spring_dialect{make<SpringFormat>, read_plain_call, bearer_of, Purpose::data,
                                 false};
constexpr Dialect document_dialect{make<Format>, read_plain_call, bearer_of};
constexpr Dialect op_dialect{make_op_format, read_op_call, bearer_of};
constexpr Dialect ingest_dialect{make<Format>, read_ingest_call, bearer_of};
constexpr Dialect influx_dialect{make<InfluxFormat>, read_influx_call, influx_token_of};
constexpr Dialect web_dialect{make<TextFormat>, read_web_call, bearer_of, Purpose::page};

/// `name` is how counters, logs and `clients` show it.
constexpr Op route_op(std::string_view name, Handler* handle, Role needs) {
  return {.name = name,
          .handle = handle,
          .needs = needs,
          .uses_coll = false,
          .has_foreign_fields = true};
}

constexpr Op ingest_op{.name = "http_ingest",
                       .handle = handlers::ingest,
                       .read_puts = handlers::read_webhook,
                       .needs = Role::put,
                       .fields = "node time data on_conflict",
                       .answer = Answer::pipelined};

std::vector<Route> make_route_table() {
  const std::string spring = "/dcp/reportQuery/dcpNodeReportedInfo/";
  auto influx_write = route_op("http_influx_write", handlers::influx_write, Role::put);
  influx_write.read_puts = handlers::read_points;
  const auto web_file = route_op("http_web", handlers::web_file, Role::guest);
  std::vector<Route> table{
      {"GET", "/healthz", text_dialect, route_op("http_healthz", handlers::health, Role::guest)},
      {"GET", "/readyz", text_dialect, route_op("http_readyz", handlers::readiness, Role::guest)},
      {"GET", "/metrics", metrics_dialect,
       route_op("http_metrics", handlers::metrics, Role::guest)},
      {"POST", spring + "latest", spring_dialect,
       route_op("http_latest", handlers::spring_latest, Role::read)},
      {"POST", spring + "page", spring_dialect,
       route_op("http_page", handlers::spring_page, Role::read)},
      {"POST", spring + "aggregateData", spring_dialect,
       route_op("http_aggregate", handlers::spring_aggregate, Role::read)},
      {"GET", spring, spring_dialect, route_op("http_get", handlers::spring_get, Role::read)},
      {"GET", "/v1/openapi.json", document_dialect,
       route_op("http_openapi", handlers::openapi, Role::guest)},
      {"POST", "/v1/ingest/", ingest_dialect, ingest_op},
      {"POST", "/write", influx_dialect, influx_write},
      {"POST", "/api/v2/write", influx_dialect, influx_write},
      {"GET", "/ping", influx_dialect,
       route_op("http_influx_ping", handlers::influx_ping, Role::guest)},
      {"GET", "/", web_dialect, web_file},
      {"GET", "/web/", web_dialect, web_file},
  };
  for (const auto& op : ops()) {
    if (!is_served_over_http(op)) continue;
    table.push_back({op.has_effect ? "POST" : "GET, POST", std::string{ops_path}.append(op.name),
                     op_dialect, op});
  }
  return table;
}

bool matches(const Route& route, std::string_view path) {
  if (!route.path.ends_with('/') || route.path == "/") return path == route.path;
  return path.starts_with(route.path) && path.size() > route.path.size() &&
         path.find('/', route.path.size()) == std::string_view::npos;
}

}  // namespace

bool is_served_over_http(const Op& op) { return op.handle != api::handlers::auth; }

void Call::take_body_as_arguments() {
  arguments.parse(without_byte_order_mark(body));
  std::string{}.swap(body);
  if (!arguments.root().is(json::Kind::object))
    throw bad_field("the body", "must be a JSON object");
}

bool Route::allows(std::string_view method) const {
  // The head of a stream is known only once the stream has begun.
  if (method == "HEAD" && op.answer != Answer::stream) method = "GET";
  return (method == "GET" || method == "POST") && methods.find(method) != std::string_view::npos;
}

std::span<const Route> routes() {
  static const auto table = make_route_table();
  return table;
}

const Route* find_route(std::string_view path) {
  const auto table = routes();
  const auto route = std::ranges::find_if(table, [path](auto& row) { return matches(row, path); });
  return route == table.end() ? nullptr : &*route;
}

}  // namespace riffle::api::http
