#include "riffle/service/http/spring_body.hpp"
#include "riffle/service/http/spring_document.hpp"
#include "riffle/service/http/spring_read.hpp"
#include "riffle/store/read/lookup.hpp"

namespace riffle::service::http {
namespace {

constexpr std::string_view collection_of_get = "dcpNodeReportedInfo";

std::string spring_json(bson::View document, std::optional<Instant> measured, const Zone& zone) {
  std::string text;
  json::Writer out{text};
  write_spring_document(out, document, measured, zone);
  return text;
}

}  // namespace

Task<Response> routes::spring_get(RouteCall call) {
  const auto read = [key = percent_decoded(call.rest_of_path),
                     zone = call.client.service().settings.zone](auto& link, auto& collection) {
    const auto row = store::find_by_key(link, collection, key);
    return row ? spring_json(row->document, std::nullopt, zone) : "null";
  };
  return answer_with(call.client, {.collection = std::string{collection_of_get}, .read = read});
}

Task<Response> routes::spring_latest(RouteCall call) {
  const auto& settings = call.client.service().settings;
  const SpringBody body{call.body, settings};
  const Selection selection{.nodes = Nodes{body.node()}, .to = body.now() + Duration{1}};
  const auto read = [selection, zone = settings.zone](auto& link, auto& collection) {
    const auto row = store::find_first(link, collection, selection, Order::desc);
    return row ? spring_json(row->document, row->location.time, zone) : "null";
  };
  return answer_with(call.client, {.collection = body.collection(), .read = read});
}

}  // namespace riffle::service::http
