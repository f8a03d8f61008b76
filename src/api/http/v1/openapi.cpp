// The OpenAPI document, made from the tables of ops and of fields.
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/core.h>

#include "api/http/v1/csv.hpp"
#include "riffle/api/arguments/arguments.hpp"
#include "riffle/api/http/routes.hpp"

namespace riffle::api::http {
namespace {

using Object = boost::json::object;
using Array = boost::json::array;

constexpr std::string_view openapi_components = R"({
  "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
  "schemas": {
    "Error": {"type": "object", "required": ["code", "message", "retry"], "properties": {
      "code": {"type": "string"}, "message": {"type": "string"}, "field": {"type": "string"},
      "retry": {"type": "boolean"}}},
    "Reply": {"type": "object", "required": ["ok"], "additionalProperties": true, "properties": {
      "ok": {"type": "boolean"}, "error": {"$ref": "#/components/schemas/Error"}}}}})";

std::string_view schema_text(Field::Type type) {
  switch (type) {
    case Field::Type::text: break;
    case Field::Type::time: return R"({"type": ["string", "number"]})";
    case Field::Type::integer: return R"({"type": "integer"})";
    case Field::Type::number: return R"({"type": "number"})";
    case Field::Type::flag: return R"({"type": "boolean"})";
    case Field::Type::texts: return R"({"type": "array", "items": {"type": "string"}})";
    case Field::Type::object: return R"({"type": "object"})";
    case Field::Type::objects: return R"({"type": "array", "items": {"type": "object"}})";
    case Field::Type::object_or_objects:
      return R"({"type": ["object", "array"], "items": {"type": "object"}})";
    case Field::Type::flag_or_object: return R"({"type": ["boolean", "object"]})";
  }
  return R"({"type": "string"})";
}

Object schema_of(Field::Type type) { return boost::json::parse(schema_text(type)).as_object(); }

/// A `content` of one media type.
Object content(std::string_view type, Object schema) {
  return {{type, Object{{"schema", std::move(schema)}}}};
}

Object query_parameter(const Field& field) {
  Object parameter{{"name", field.name}, {"in", "query"}, {"description", field.summary}};
  if (Field::is_json(field.type)) {
    parameter["content"] = content("application/json", schema_of(field.type));
  } else {
    parameter["schema"] = schema_of(field.type);
  }
  return parameter;
}

std::vector<Field> fields_of(const Op& op) {
  auto names = op.field_names();
  if (op.uses_coll) names.insert(names.begin(), "coll");
  names.insert(names.end(), {"tz", "timeout", "id"});
  std::vector<Field> fields;
  fields.reserve(names.size());
  for (const auto name : names) fields.push_back(*find_field(name));
  return fields;
}

/// What the GET and the POST of an op have in common.
Object operation(const Op& op, std::string_view method) {
  const Object reply{{"$ref", "#/components/schemas/Reply"}};
  const bool is_stream = op.answer == Answer::stream;
  auto success = content(is_stream ? "application/x-ndjson" : "application/json", reply);
  Array parameters;
  if (has_csv_format(op)) {
    success["text/csv"] = Object{};
    parameters.emplace_back(
        query_parameter({"format", Field::Type::text, "json, or csv for a table."}));
  } else if (is_stream) {
    success["text/event-stream"] = Object{};
  }
  const Object responses{{"200", Object{{"description", "Success."}, {"content", success}}},
                         {"default", Object{{"description", "Failure."},
                                            {"content", content("application/json", reply)}}}};
  return {{"operationId", fmt::format("{}_{}", method, op.name)},
          {"summary", op.summary},
          {"description",
           fmt::format("Where there are tokens, it needs the role {}.", role_names[op.needs])},
          {"parameters", parameters},
          {"responses", responses}};
}

Object get_operation(const Op& op) {
  auto get = operation(op, "get");
  for (const auto& field : fields_of(op))
    get["parameters"].as_array().emplace_back(query_parameter(field));
  return get;
}

Object post_operation(const Op& op) {
  Object properties;
  for (const auto& field : fields_of(op)) {
    auto schema = schema_of(field.type);
    schema["description"] = field.summary;
    properties[field.name] = std::move(schema);
  }
  auto example = boost::json::parse(op.example).as_object();
  example.stable_erase("op");
  const Object schema{{"type", "object"}, {"properties", properties}};
  const Object body{{"application/json", Object{{"schema", schema}, {"example", example}}}};
  auto post = operation(op, "post");
  post["requestBody"] = Object{{"content", body}};
  return post;
}

Object ingest_operation() {
  auto post = operation({.name = "ingest",
                         .needs = Role::put,
                         .summary = "Store a JSON object, an array of them, or JSON Lines."},
                        "post");
  auto& parameters = post["parameters"].as_array();
  parameters.emplace_back(Object{{"name", "coll"},
                                 {"in", "path"},
                                 {"required", true},
                                 {"schema", schema_of(Field::Type::text)}});
  for (const auto* part : {"node", "time", "data"}) {
    const auto summary = fmt::format("The path of the {} in each message.", part);
    parameters.emplace_back(query_parameter({part, Field::Type::text, summary}));
  }
  for (const auto* name : {"on_conflict", "tz", "timeout"}) {
    parameters.emplace_back(query_parameter(*find_field(name)));
  }
  post["requestBody"] = Object{{"content", content("application/json", {})}};
  return post;
}

std::string openapi_document() {
  Object paths;
  for (const auto& op : ops()) {
    if (!is_served_over_http(op)) continue;
    auto& methods = paths[std::string{ops_path}.append(op.name)].emplace_object();
    if (!op.has_effect) methods["get"] = get_operation(op);
    methods["post"] = post_operation(op);
  }
  paths["/v1/ingest/{coll}"] = Object{{"post", ingest_operation()}};
  return serialize(Object{{"openapi", "3.1.0"},
                          {"info", Object{{"title", "riffle"}, {"version", version()}}},
                          {"security", boost::json::parse(R"([{}, {"token": []}])")},
                          {"paths", paths},
                          {"components", boost::json::parse(openapi_components)}});
}

}  // namespace

Task<> handlers::openapi(Client& /*client*/, const Request& /*request*/, Responder& responder) {
  static const auto document = openapi_document() + '\n';
  responder.send(document);
  co_return;
}

}  // namespace riffle::api::http
