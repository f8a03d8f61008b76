#include "support/twins.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>
#include <thread>

#include <fmt/format.h>

#include "riffle/base/duration.hpp"

namespace riffle::testing {
namespace {

// Each kind of write has seconds of its own within a minute.
constexpr std::int64_t second_of_deleted = 11;
constexpr std::int64_t second_of_replaced = 12;
constexpr std::int64_t second_of_late = 13;

constexpr std::int64_t days_filled = 6;
constexpr std::int64_t time_between_reports = 2 * hour_s;
constexpr std::size_t large_node = 3;
constexpr std::size_t silent_node = 4;
constexpr std::int64_t reports_of_large_day = 4'300;

Server server_for(const Database& database, const std::string& delete_delay, const Proxy* proxy) {
  return Server{
      proxy == nullptr ? database.uri() : proxy->uri(database.name()),
      {"--summary-lag", to_text(short_lag(database.deployment())), "--delete-delay", delete_delay}};
}

/// Through an election, a request may have to be sent again.
Json ask_until_answered(Wire& wire, std::string_view op, const Object& request,
                        bool& was_repeated) {
  Json reply;
  eventually("a request is answered", [&] {
    reply = wire.ask(op, request);
    const bool is_answered = reply.at("ok") == true || reply.at_pointer("/error/retry") == false;
    was_repeated |= !is_answered;
    return is_answered;
  });
  reply.as_object().erase("rows_read");
  return reply;
}

/// An upsert fails if riffle puts its document back between its search and its insert. MongoDB
/// repeats one only where the filter is the `_id` alone, and leaves the others to the client.
Json write_again_after_race(const Database& database, const Object& command) try {
  return database.command(command);
} catch (const std::runtime_error& error) {
  if (std::string_view{error.what()}.find("E11000") == std::string_view::npos) throw;
  return database.command(command);
}

void set_path(Object& document, std::string_view path, const Json& value) {
  const auto dot = path.find('.');
  if (dot == std::string_view::npos) {
    document[path] = value;
    return;
  }
  auto& outer = document[path.substr(0, dot)];
  set_path(outer.is_object() ? outer.as_object() : outer.emplace_object(), path.substr(dot + 1),
           value);
}

std::multiset<std::string> bytes_of_documents(const Database& database, const std::string& name) {
  const auto reply = mongo_reply(database.uri(), Object{{"find", name}, {"batchSize", 1'000'000}});
  std::multiset<std::string> documents;
  for (const auto& each : reply.view().members("cursor").members("firstBatch"))
    documents.emplace(each.members().bytes());
  return documents;
}

}  // namespace

const std::vector<std::string> layouts_with_archive{
    R"({"op":"define","layout":"key"})",
    R"({"op":"define","layout":"key","precision":"ms"})",
    R"({"op":"define","layout":"index","node_type":"int"})",
    R"({"op":"define","layout":"index","node_field":"m.id","time_field":"m.at","time_type":"s"})",
    R"({"op":"define","layout":"oid","node_field":"nodeId"})",
    R"({"op":"define","layout":"oid"})",
};

TwinServers::TwinServers(const Deployment& mongo, const std::string& delete_delay,
                         const Proxy* proxy)
    : database(mongo),
      servers{server_for(database, delete_delay, proxy),
              server_for(database, delete_delay, proxy)} {}

Twins::Twins(TwinServers& servers, std::string name, std::string_view define, unsigned seed)
    : servers_(servers),
      name_(std::move(name)),
      definition_(servers.plain.ok(define, {{"coll", name_}}).at("definition")),
      random_(seed) {
  Wire{servers.servers[0].port()}.ok(define, {{"coll", name_}});
}

// Their order as text is not their storage order.
Json Twins::node(std::size_t number) const {
  if (!has_nodes()) return nullptr;
  const auto& names = definition_.at("node_type") == "int" ? List{"7", "10", "-3", "200", "71"}
                                                           : List{"a", "a.b", "a-b", "big", "a%"};
  return names.at(number);
}

Json Twins::some_node() { return node(below(silent_node + 1)); }

std::int64_t Twins::some_time() { return first_second() + below(days_filled * day_s / 60) * 60; }

Object Twins::readings() {
  Object data{{"n", below(500)}, {"t", static_cast<double>(below(999)) / 10}};
  if (below(4) == 0) data["m"] = Object{{"state", below(2) == 0 ? "on" : "off"}};
  if (below(9) == 0) data[fmt::format("rare{}", below(3))] = List{below(3), nullptr};
  return data;
}

Object Twins::report(const Json& node, std::int64_t second, const Object& data) const {
  Object made{{"time", second}, {"received", second + 2}, {"data", data}};
  if (has_nodes()) made["node"] = node;
  return made;
}

/// With paths as its keys, so that it is a filter too.
Object Twins::foreign_address(const Json& node, std::int64_t second) const {
  auto name = has_nodes() ? text_of(node) : "";
  if (definition_.at("layout") == "key") {
    if (const auto dot = name.find('.'); dot != std::string::npos) name.replace(dot, 1, "%2E");
    const auto* const fraction = definition_.at("precision") == "ms" ? "000" : "";
    return {{"_id", fmt::format("{}.{}{}", name, second, fraction)}};
  }
  const auto tail = std::hash<std::string>{}(name);
  Object address{{"_id", Object{{"$oid", fmt::format("{:08x}{:016x}", second, tail)}}}};
  if (has_nodes()) {
    address[text_of(definition_.at("node_field"))] =
        definition_.at("node_type") == "int" ? Json(std::stoi(name)) : node;
  }
  if (definition_.at("layout") == "index") {
    if (second % 7 == 0) address["_id"] = fmt::format("{} at {}", name, second);
    address[text_of(definition_.at("time_field"))] =
        definition_.at("time_type") == "date" ? date_of(second) : Json(second);
  }
  return address;
}

// Unlike riffle, it puts a nested node and time before the rest of their object.
Object Twins::foreign_document(const Json& node, std::int64_t second, const Object& data) const {
  Object document;
  for (const auto& [path, value] : foreign_address(node, second)) set_path(document, path, value);
  for (const auto& [path, value] : data) set_path(document, path, value);
  return document;
}

void Twins::fill() {
  const auto odd = parse(R"({"n":{"$numberLong":"5"},"t":{"$numberDecimal":"1.50"},"m.unit":"C",
      "zero":-0.0,"at":{"$date":{"$numberLong":"5"}},"raw":{"$binary":{"base64":"AAE=","subType":"80"}},
      "none":null,"empty":{},"deep":{"a":{"b":[{"c":1}]}}})");
  List documents;
  for (std::size_t number = 0; number <= (has_nodes() ? silent_node : 0); ++number) {
    const auto end = first_second() + (number == silent_node ? 2 : days_filled) * day_s;
    for (auto time = first_second(); time < end; time += time_between_reports) {
      reports_.push_back(report(node(number), time, readings()));
      documents.push_back(
          foreign_document(node(number), time + second_of_deleted, odd.as_object()));
    }
  }
  List large;
  for (std::int64_t i = 0; i < reports_of_large_day; ++i) {
    // Where a layout keeps ties, they come in pairs.
    const auto step = definition_.at("layout") == "key" ? i : i / 2 * 2;
    large.push_back(report(node(large_node), first_second() + day_s + 20 * step + 1, {{"n", i}}));
    if (i % 50 == 0) reports_.push_back(large.back());
  }
  for (const auto& reports : {reports_, large})
    ask_both(0, "put", {{"reports", reports}, {"keep_received", true}});
  if (definition_.at("layout") == "key") {
    for (const auto* const name : {"a", "big"})
      documents.push_back(
          Object{{"_id", fmt::format("{}.{}x", name, first_second() + day_s + 99)}});
  }
  servers_.database.insert(name_, documents);
  servers_.plain_database.insert(name_, documents);
}

Json Twins::ask(std::size_t server, std::string_view op, const Object& request) const {
  Wire wire{servers_.servers.at(server).port()};
  bool was_repeated = false;
  return ask_until_answered(wire, op, request, was_repeated);
}

Json Twins::define(const Object& request, std::size_t server) {
  auto named = request;
  named["coll"] = name_;
  return ask(server, "define", named);
}

// A write that has been sent twice may rightly be answered otherwise.
Json Twins::ask_both(std::size_t server, std::string_view op, Object request) {
  request["coll"] = name_;
  Wire wire{servers_.servers.at(server).port()};
  bool was_repeated = false;
  const auto reply = ask_until_answered(wire, op, request, was_repeated);
  const auto expected = ask_until_answered(servers_.plain, op, request, was_repeated);
  const bool is_exact = op != "agg" && op != "fleet";
  auto difference = difference_between(reply, expected);
  if (is_exact && difference.empty() && serialize(reply) != serialize(expected))
    difference = ": the order of fields or a number's type";
  if (!difference.empty() && !(was_repeated && (op == "put" || op == "delete"))) {
    throw std::runtime_error{fmt::format("{} {:.900} in {} differs from its twin's at {}", op,
                                         serialize(request), serialize(definition_), difference)};
  }
  return reply;
}

void Twins::write_through(std::size_t server) {
  const auto some_report = [&] { return reports_.at(below(std::ssize(reports_))).as_object(); };
  const auto changed = [&](Object data) {
    auto other = some_report();
    other["data"] = std::move(data);
    return other;
  };
  const auto put = [&](const List& reports, std::string_view on_conflict) {
    ask_both(server, "put",
             {{"reports", reports}, {"keep_received", true}, {"on_conflict", on_conflict}});
  };
  reports_.push_back(report(some_node(), some_time(), readings()));
  const auto twice = some_report();
  put({reports_.back(), some_report(), changed(readings()), twice, twice}, "reject");
  if (definition_.at("layout") == "key") {
    put({changed({{"t", below(9)}}), changed({{"more", true}}), some_report()}, "merge");
    put({changed(readings()), some_report()}, "replace");
  }

  if (!keys_.empty()) ask_both(server, "delete", {{"key", keys_.at(below(std::ssize(keys_)))}});
  const auto from = some_time();
  Object erasure{{"from", from}, {"to", from + below(below(9) == 0 ? 30 * hour_s : hour_s) + 1}};
  if (has_nodes()) erasure["nodes"] = List{node(below(2)), node(2 + below(3))};
  for (const bool dry_run : {true, false}) {
    erasure["dry_run"] = dry_run;
    ask_both(server, "delete", erasure);
  }
}

/// The twin gets it only if it finds a document.
void Twins::update_as_another_program(const Object& statement, std::string_view verb) {
  const Object command{{verb, name_}, {std::string{verb} + 's', List{Json(statement)}}};
  if (write_again_after_race(servers_.database, command).at("n") != 0)
    servers_.plain_database.command(command);
}

void Twins::write_as_another_program(bool deletes) {
  const auto on_the_grid = [&](std::int64_t second) {
    return first_second() +
           below(days_filled * day_s / time_between_reports) * time_between_reports + second;
  };
  const auto late_time = first_second() + ++late_documents_ * 97 % (days_filled * 1'440) * 60;
  const List late{Json(foreign_document(some_node(), late_time + second_of_late, {{"n", 1}}))};
  servers_.database.insert(name_, late);
  servers_.plain_database.insert(name_, late);

  const auto replaced = node(below(2));
  const auto time = first_second() + below(3) * day_s + second_of_replaced;
  update_as_another_program({{"q", foreign_address(replaced, time)},
                             {"u", foreign_document(replaced, time, {{"n", below(500)}})},
                             {"upsert", true}},
                            "update");
  update_as_another_program({{"q", foreign_address(some_node(), on_the_grid(second_of_deleted))},
                             {"u", Object{{"$set", Object{{"n", below(500)}}}}}},
                            "update");
  if (!deletes) return;
  update_as_another_program(
      {{"q", foreign_address(some_node(), on_the_grid(second_of_deleted))}, {"limit", 1}},
      "delete");
}

Object Twins::some_selection(bool needs_nodes) {
  Object selection;
  const auto kind = has_nodes() ? below(needs_nodes ? 3 : 4) : 3;
  if (kind == 0) selection["node"] = some_node();
  if (kind == 1) selection["nodes"] = List{node(below(2)), node(2), node(3 + below(2))};
  if (kind == 2) selection["prefix"] = text_of(some_node()).substr(0, below(3));
  const auto from = some_time() + below(60);
  if (below(2) == 0) selection["from"] = from;
  if (below(2) == 0) selection["to"] = from + below(2 * day_s) + 1;
  if (below(4) == 0) selection["where"] = Object{{"n", Object{{"lt", 250}}}};
  return selection;
}

void Twins::compare_pages(std::size_t server, Object request) {
  constexpr std::array limits{1, 7, 60, 1'500};
  request["limit"] = limits.at(below(limits.size()));
  request["order"] = below(2) == 0 ? "asc" : "desc";
  const bool goes_back = below(2) == 0;
  if (goes_back) request["before"] = "end";
  for (int turn = 0; turn < 3; ++turn) {
    const auto page = ask_both(server, "page", request);
    const auto& rows = page.at("rows").as_array();
    if (rows.empty()) return;
    keys_.push_back(rows.at(below(std::ssize(rows))).at("key"));
    request[goes_back ? "before" : "after"] = page.at(goes_back ? "first" : "last");
  }
}

/// For an op that may not know of another's write at once.
void Twins::compare_once_known(std::size_t server, std::string_view op, Object request) {
  request["fresh"] = true;
  const auto expected = ask_both(server, op, request);
  request["fresh"] = false;
  request["coll"] = name_;
  const auto give_up = Clock::now() + 10 * short_lag(servers_.database.deployment());
  while (true) {
    auto reply = ask(server, op, request);
    // A server may know of later arrivals than that of a node's newest report.
    for (std::size_t i = 0; op == "nodes" && i < expected.at(op).as_array().size(); ++i) {
      if (auto* entry = reply.at(op).as_array().if_contains(i))
        entry->at("received") = expected.at(op).at(i).at("received");
    }
    const auto difference = difference_between(reply, expected);
    if (difference.empty()) return;
    if (Clock::now() > give_up) {
      throw std::runtime_error{fmt::format("{} {} in {} differs from the fresh one at {}", op,
                                           serialize(request), serialize(definition_), difference)};
    }
    std::this_thread::sleep_for(Duration{50});
  }
}

void Twins::compare(std::size_t server) {
  for (int i = 0; i < 3; ++i) compare_pages(server, some_selection(false));
  for (int i = 0; i < 2 && !keys_.empty(); ++i)
    ask_both(server, "get", {{"key", keys_.at(below(std::ssize(keys_)))}});

  auto counted = some_selection(true);
  compare_once_known(server, "count", counted);
  counted["fields"] = List{"n", "t", "m.state", "m"};
  counted["fns"] = List{"min", "sum", "last", "p90", "increase"};
  counted["every"] = "1d";
  compare_once_known(server, "agg", counted);

  Object all;
  if (has_nodes()) all["prefix"] = "";
  compare_once_known(server, "latest", all);
  all["merge"] = true;
  compare_once_known(server, "latest", all);
  all["at"] = some_time();
  ask_both(server, "latest", all);
  if (has_nodes()) compare_once_known(server, "nodes", {});
  auto listed = some_selection(true);
  listed.erase("where");
  ask_both(server, "fields", listed);
}

void Twins::compare_documents() const {
  const auto documents = bytes_of_documents(servers_.database, name_);
  const auto expected = bytes_of_documents(servers_.plain_database, name_);
  if (documents == expected) return;
  throw std::runtime_error{fmt::format("the {} documents of {} are not the {} of its twin",
                                       documents.size(), serialize(definition_), expected.size())};
}

Json Twins::archived(std::size_t server) {
  return ask(server, "collections", {{"name", name_}}).at_pointer("/collections/0/archived");
}

bool Twins::is_archived(std::size_t server) {
  const auto documents_in = [this](const Database& database) {
    const Object count{{"count", name_}, {"query", Object{{"none", Object{{"$ne", 1}}}}}};
    return database.command(count).at("n").to_number<std::int64_t>();
  };
  Object old{{"coll", name_}, {"to", edge()}};
  if (has_nodes()) old["prefix"] = "";
  const auto reports = servers_.plain.ok("count", old).at("count").as_int64();
  const auto size = archived(server);
  return size.is_object() && size.at("reports") == reports &&
         documents_in(servers_.database) == documents_in(servers_.plain_database) - reports;
}

}  // namespace riffle::testing
