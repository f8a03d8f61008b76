#include "riffle/api/http/spring.hpp"

#include <functional>
#include <optional>

#include <fmt/core.h>

#include "api/http/spring_body.hpp"
#include "api/ops/paging.hpp"
#include "riffle/api/http/routes.hpp"
#include "riffle/api/http/url.hpp"
#include "riffle/api/reply.hpp"
#include "riffle/base/zone.hpp"
#include "riffle/codec/bson_view.hpp"
#include "riffle/codec/json_writer.hpp"
#include "riffle/codec/to_json.hpp"
#include "riffle/model/definition.hpp"
#include "riffle/model/key.hpp"
#include "riffle/store/aggregate/aggregate.hpp"
#include "riffle/store/mongo/link.hpp"
#include "riffle/store/read/read_page.hpp"
#include "riffle/store/read/row_stream.hpp"

namespace riffle::api::http {
namespace {

std::string envelope(std::string_view code, std::string_view message, std::string_view data) {
  std::string body;
  json::Writer out{body};
  out.object(
      [&] { out.member("code", code).member("message", message).member("data", json::Raw{data}); });
  return body;
}

std::string success_body(std::string_view data) { return envelope("success", "", data); }

/// Writes a document flat, as it is stored, with its dates as `zone` reads them. A `measured`
/// time takes the place of any `measureDate` that it has.
void write_spring_document(json::Writer& out, bson::View document, std::optional<Instant> measured,
                           const Zone& zone);

std::string spring_date(Instant time, const Zone& zone) {
  static const std::string pattern = "%E4Y-%m-%d %H:%M:%S";
  return zone.format(pattern, time);
}

void write_spring_value(json::Writer& out, const bson::Element& value, const Zone& zone) {
  if (const auto date = value.date()) {
    out.value(spring_date(*date, zone));
  } else if (value.is(BSON_TYPE_DOCUMENT)) {
    write_spring_document(out, value.members(), std::nullopt, zone);
  } else if (value.is(BSON_TYPE_ARRAY)) {
    out.array([&] {
      for (const auto& item : value.members()) write_spring_value(out, item, zone);
    });
  } else {
    codec::write_value(out, value);
  }
}

void write_spring_document(json::Writer& out, bson::View document, std::optional<Instant> measured,
                           const Zone& zone) {
  out.object([&] {
    for (const auto& member : document) {
      if (measured && member.key() == default_time_field) continue;
      write_spring_value(out.key(member.key()), member, zone);
    }
    if (measured) out.member(default_time_field, spring_date(*measured, zone));
  });
}

/// What a Spring route asks of a collection.
struct SpringRead {
  std::string collection;
  Selection selection;
  Priority priority = Priority::quick;
  /// Gives the reply's `data`, as JSON. It runs on a worker, so it must own what it uses.
  std::function<std::string(store::Link&, const store::Collection&, const Selection&)> read;
  /// The `data` if there is no such collection.
  std::string if_unknown = "null";
};

void check_keyed_by_second(const store::Collection& collection) {
  const auto& shape = collection.layout->shape();
  if (shape.layout == LayoutKind::key && shape.precision == Precision::s) return;
  throw Error{Code::layout_mismatch,
              fmt::format("these routes read only the layout key with precision s, and {} has {}",
                          cite(collection.name()), shape.describe())};
}

/// Checks that the client may use the collection and that it is `key`/`s`, then reads and replies.
Task<> answer_with(Client& client, const Request& request, Responder& responder,
                   SpringRead spring) {
  try {
    spring.selection.go_by(co_await client.scope_and_labels(spring.collection, false,
                                                            store::trusted_for, request.deadline));
    const auto work = [read = std::move(spring.read), selection = std::move(spring.selection)](
                          auto& link, auto& collection) {
      check_keyed_by_second(*collection);
      return success_body(read(link, *collection, selection));
    };
    responder.send(co_await client.waiter().run(
        spring.priority, request.deadline, client.engine().store.job_on(spring.collection, work)));
  } catch (const Error& error) {
    if (error.code() != Code::no_collection) throw;
    responder.send(success_body(spring.if_unknown));
  }
}

constexpr std::string_view collection_of_get = "dcpNodeReportedInfo";

std::string spring_json(bson::View document, std::optional<Instant> measured, const Zone& zone) {
  std::string text;
  json::Writer out{text};
  write_spring_document(out, document, measured, zone);
  return text;
}

using std::chrono::seconds;

struct SpringPage {
  Page page;
  std::string node;
  Instant oldest = Instant::max();
  Instant newest = Instant::min();

  std::optional<std::string> key_beyond(Order direction) const {
    if (page.count == 0) return std::nullopt;
    const auto time = direction == Order::asc ? newest + seconds{1} : oldest - seconds{1};
    return to_key(node, time, Precision::s);
  }
};

/// The key need not be a row's, or even a possible one: the one before the second 0 is not.
Instant time_of_start_id(std::string_view key, std::string_view node) {
  constexpr std::int64_t past_ten_digits = 10'000'000'000;
  const auto dot = key.find('.');
  const auto second = to_number<std::int64_t>(key.substr(dot + 1));
  if (dot == std::string_view::npos || !second || *second < -1 || *second >= past_ten_digits) {
    throw bad_field("startId", fmt::format("must be NODE.SECONDS, not {}", cite(key)));
  }
  if (unescape_node(key.substr(0, dot)) != node) {
    throw bad_field("startId", "belongs to another node");
  }
  return Instant{seconds{*second}};
}

Walk read_spring_walk(const SpringBody& body, Travel travel) {
  const auto selection = body.selection();
  const auto order =
      Arguments::choose(body.text("orderBy").value_or("asc"), "orderBy", order_names);
  Window window{body.time("startTime").value_or(first_time),
                body.time("endTime").value_or(body.now()) + Duration{1}};
  if (const auto key = body.text("startId")) {
    const auto start = time_of_start_id(*key, selection.nodes->front());
    const bool goes_later = (order == Order::asc) == (travel == Travel::forward);
    window = window.within(goes_later ? Window{.from = start} : Window{.to = start + Duration{1}});
  } else if (travel == Travel::back) {
    throw bad_field("startId", "is required with pageUpStatus");
  }
  return {.collection = body.collection(), .selection = selection.during(window), .order = order};
}

// A Spring client stops at an empty page, so one that held only misfits is not the answer.
SpringPage read_spring_page(store::Link& link, const store::Collection& collection,
                            const Walk& walk, Move move, const Zone& zone) {
  SpringPage result{.node = walk.selection.nodes->front()};
  std::vector<Instant> times;
  store::JsonSink sink{[&](json::Writer& out, const store::Layout&, const store::Row& row) {
    times.push_back(row.location.time);
    write_spring_document(out, row.document, row.location.time, zone);
  }};
  for (;;) {
    const auto& page = result.page = store::read_page(link, collection, walk, move, sink);
    // The last row that was written may have been too large for this page.
    for (const auto time : std::span{times}.first(page.count)) {
      result.oldest = std::min(result.oldest, time);
      result.newest = std::max(result.newest, time);
    }
    if (page.count > 0 || !page.last) return result;
    move.start = Past{*page.last};
  }
}

std::string spring_page_json(const SpringPage& result, Order order) {
  std::string text;
  json::Writer out{text};
  out.object([&] {
    out.member("recordTotal", result.page.count);
    out.member("nextStartId", result.key_beyond(order));
    out.member("prevStartId", result.key_beyond(reversed(order)));
    out.key("dataList").array_of({result.page.rows});
  });
  return text;
}

constexpr std::array<std::string_view, 3> way_names{"min", "max", "avg"};

Functions read_ways(const SpringBody& body) {
  constexpr std::string_view field = "aggregateWayList";
  const auto names = body.required_list(field);
  for (const auto& name : names) {
    const auto function = find_function(name);
    if (!function || std::ranges::count(way_names, function->name) == 0) {
      throw Arguments::not_one_of(way_names, name, field);
    }
  }
  return functions_named(names, field);
}

Aggregate read_spring_aggregate(const SpringBody& body) {
  auto selection = body.selection();
  selection.to = body.time("endTime").value_or(body.now()) + Duration{1};
  if (const auto start = body.time("startTime")) selection.from = *start + Duration{1};
  return {.selection = std::move(selection),
          .fields = body.required_list("keyList"),
          .functions = read_ways(body)};
}

void write_ways(json::Writer& out, const Aggregate& aggregate, const Group& group) {
  for (std::size_t field = 0; field < aggregate.fields.size(); ++field) {
    for (std::size_t way = 0; way < aggregate.functions.size(); ++way) {
      out.key(fmt::format("{}_{}", aggregate.functions[way].name, aggregate.fields[field]));
      write_figure(out, group.fields[field].figures[way]);
    }
  }
}

std::string spring_figures_json(const Aggregate& aggregate, const Group& group) {
  std::string text;
  json::Writer out{text};
  out.object([&] {
    if (group.rows > 0) write_ways(out, aggregate, group);
    out.member("nodeId", aggregate.selection.nodes->front());
  });
  return text;
}

}  // namespace

HttpResponse SpringFormat::refuse(const Error& error, std::string_view /*id*/) const {
  const auto status = status_of(error);
  return {.status = status == 404 || status == 409 ? 400 : status,
          .body = envelope("fail", bounded(error.what()), "null")};
}

Task<> handlers::spring_get(Client& client, const Request& request, Responder& responder) {
  const auto read = [key = percent_decoded(*request.arguments.text("segment")),
                     zone = request.times.zone](auto& link, auto& collection, auto& selection) {
    const auto row = store::find_by_key(link, collection, selection, key);
    return row ? spring_json(row->document, std::nullopt, zone) : "null";
  };
  return answer_with(
      client, request, responder,
      {.collection = std::string{collection_of_get}, .selection = request.selection, .read = read});
}

Task<> handlers::spring_latest(Client& client, const Request& request, Responder& responder) {
  const SpringBody body{request};
  const auto so_far = body.selection().during({.to = body.now() + Duration{1}});
  const auto read = [zone = request.times.zone](auto& link, auto& collection, auto& selection) {
    const auto row = store::find_first(link, collection, selection, Order::desc);
    return row ? spring_json(row->document, row->location.time, zone) : "null";
  };
  return answer_with(client, request, responder,
                     {.collection = body.collection(), .selection = so_far, .read = read});
}

Task<> handlers::spring_page(Client& client, const Request& request, Responder& responder) {
  const SpringBody body{request};
  const Move move{.travel = body.flag("pageUpStatus") ? Travel::back : Travel::forward,
                  .limit = body.page_size()};
  const auto walk = read_spring_walk(body, move.travel);
  const auto read = [order = walk.order, move, zone = request.times.zone](
                        auto& link, auto& collection, auto& selection) {
    const Walk selected{collection.name(), selection, order};
    return spring_page_json(read_spring_page(link, collection, selected, move, zone), order);
  };
  return answer_with(client, request, responder,
                     {.collection = walk.collection,
                      .selection = walk.selection,
                      .read = read,
                      .if_unknown = spring_page_json({}, walk.order)});
}

Task<> handlers::spring_aggregate(Client& client, const Request& request, Responder& responder) {
  const SpringBody body{request};
  const auto aggregate = read_spring_aggregate(body);
  const auto read = [&maintenance = client.engine().maintenance, aggregate](
                        auto& link, auto& collection, auto& selection) {
    auto selected = aggregate;
    selected.selection = selection;
    Group whole;
    store::read_aggregate(link, collection, selected, maintenance.trust_in(collection),
                          [&whole](auto /*node*/, const Group& group) { whole = group; });
    return spring_figures_json(aggregate, whole);
  };
  return answer_with(client, request, responder,
                     {.collection = body.collection(),
                      .selection = aggregate.selection,
                      .priority = Priority::long_running,
                      .read = read,
                      .if_unknown = spring_figures_json(aggregate, {})});
}

}  // namespace riffle::api::http
