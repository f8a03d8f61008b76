#include <map>

#include <fmt/core.h>

#include "riffle/api/arguments/arguments.hpp"
#include "riffle/api/http/routes.hpp"
#include "riffle/api/http/url.hpp"
#include "riffle/api/http/v1/csv.hpp"
#include "riffle/api/op.hpp"
#include "riffle/base/text.hpp"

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
  } else if (type == Type::object) {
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

}  // namespace

bool is_served_over_http(const Op& op) { return op.handle != api::handlers::auth; }

std::unique_ptr<Format> make_op_format(const HttpRequest& request, const Op& op) {
  const bool wants_events = request.accept.find("text/event-stream") != std::string::npos;
  if (wants_events && op.handle == api::handlers::watch) return std::make_unique<EventFormat>();
  if (op.answer == Answer::stream) return std::make_unique<JsonLinesFormat>();
  return std::make_unique<Format>();
}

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

}  // namespace riffle::api::http
