#include <fmt/core.h>

#include "riffle/api/http/spring/body.hpp"
#include "riffle/api/http/spring/document.hpp"
#include "riffle/api/http/spring/read.hpp"
#include "riffle/api/ops/paging.hpp"
#include "riffle/model/key.hpp"
#include "riffle/store/read/read_page.hpp"

namespace riffle::api::http {
namespace {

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
  const auto node = body.node();
  const auto order =
      Arguments::choose(body.text("orderBy").value_or("asc"), "orderBy", order_names);
  Window window{body.time("startTime").value_or(first_time),
                body.time("endTime").value_or(body.now()) + Duration{1}};
  if (const auto key = body.text("startId")) {
    const auto start = time_of_start_id(*key, node);
    const bool goes_later = (order == Order::asc) == (travel == Travel::forward);
    window = window.within(goes_later ? Window{.from = start} : Window{.to = start + Duration{1}});
  } else if (travel == Travel::back) {
    throw bad_field("startId", "is required with pageUpStatus");
  }
  return {.collection = body.collection(),
          .selection = {.nodes = Nodes{node}, .from = window.from, .to = window.to},
          .order = order};
}

// A Spring client stops at an empty page, so one that held only misfits is not the answer.
SpringPage read_spring_page(store::Link& link, const store::Collection& collection,
                            const Walk& walk, Move move, const Zone& zone) {
  SpringPage result{.node = walk.selection.nodes->front()};
  const auto write = [&](json::Writer& out, const store::Layout&, const store::Row& row) {
    result.oldest = std::min(result.oldest, row.location.time);
    result.newest = std::max(result.newest, row.location.time);
    write_spring_document(out, row.document, row.location.time, zone);
  };
  for (;;) {
    const auto& page = result.page = store::read_page_as(link, collection, walk, move, write);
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

}  // namespace

Task<> handlers::spring_page(Client& client, const Request& request, Responder& responder) {
  const SpringBody body{request};
  const Move move{.travel = body.flag("pageUpStatus") ? Travel::back : Travel::forward,
                  .limit = body.page_size()};
  const auto walk = read_spring_walk(body, move.travel);
  const auto read = [walk, move, zone = request.times.zone](auto& link, auto& collection) {
    return spring_page_json(read_spring_page(link, collection, walk, move, zone), walk.order);
  };
  return answer_with(client, request, responder,
                     {.collection = walk.collection,
                      .read = read,
                      .if_unknown = spring_page_json({}, walk.order)});
}

}  // namespace riffle::api::http
