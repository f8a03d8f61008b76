#include "riffle/store/read/lookup.hpp"

#include "riffle/api/http/spring/body.hpp"
#include "riffle/api/http/spring/document.hpp"
#include "riffle/api/http/spring/read.hpp"
#include "riffle/api/http/url.hpp"

namespace riffle::api::http {
namespace {

constexpr std::string_view collection_of_get = "dcpNodeReportedInfo";

std::string spring_json(bson::View document, std::optional<Instant> measured, const Zone& zone) {
  std::string text;
  json::Writer out{text};
  write_spring_document(out, document, measured, zone);
  return text;
}

}  // namespace

Task<> handlers::spring_get(Client& client, const Request& request, Responder& responder) {
  const auto read = [key = percent_decoded(*request.arguments.text("segment")),
                     zone = request.times.zone](auto& link, auto& collection) {
    const auto row = store::find_by_key(link, collection, key);
    return row ? spring_json(row->document, std::nullopt, zone) : "null";
  };
  return answer_with(client, request, responder,
                     {.collection = std::string{collection_of_get}, .read = read});
}

Task<> handlers::spring_latest(Client& client, const Request& request, Responder& responder) {
  const SpringBody body{request};
  const Selection selection{.nodes = Nodes{body.node()}, .to = body.now() + Duration{1}};
  const auto read = [selection, zone = request.times.zone](auto& link, auto& collection) {
    const auto row = store::find_first(link, collection, selection, Order::desc);
    return row ? spring_json(row->document, row->location.time, zone) : "null";
  };
  return answer_with(client, request, responder, {.collection = body.collection(), .read = read});
}

}  // namespace riffle::api::http
