#include "api/arguments/selection.hpp"

#include <fmt/core.h>

#include "riffle/base/duration.hpp"
#include "riffle/codec/to_bson.hpp"
#include "riffle/model/report.hpp"

namespace riffle::api {
namespace {

constexpr Names<Relation, 9> relation_names{
    {"eq", "ne", "gt", "gte", "lt", "lte", "in", "exists", "regex"}};
constexpr auto tests_of_data =
    std::to_array<std::string_view>({"eq", "ne", "gt", "gte", "lt", "lte", "in", "exists"});
constexpr auto tests_of_labels =
    std::to_array<std::string_view>({"eq", "ne", "in", "exists", "regex"});
constexpr std::size_t deepest_filter = 8;

/// Whether it is `{"$date":…}` or `{"$oid":…}`.
bool is_wrapped(json::Value value) {
  return value.is(json::Kind::object) && value.size() == 1 &&
         (value.find("$date") || value.find("$oid"));
}

/// A `$date` is what a row would show, or text in any form that a request's time may have.
Scalar read_wrapped(json::Value value, std::string_view field, const TimeReader& times) {
  const auto date = value.find("$date");
  if (date && date->is(json::Kind::string))
    return times.from_text(date->text(), TimeUse::bound, field);
  if (const auto count =
          date && date->is_integer() ? to_number<std::int64_t>(date->text()) : std::nullopt) {
    return Instant{Duration{*count}};
  }
  bson::Builder holder;
  if (!codec::add_wrapped(holder, "", value)) {
    throw bad_field(field,
                    date ? "has a $date that is no time" : "has an $oid that is not 24 hex digits");
  }
  const auto element = *holder.view().begin();
  if (date) return *element.date();
  return ObjectIdValue{std::string{*element.object_id()}};
}

Scalar read_scalar(json::Value value, std::string_view field, const Request& request) {
  if (is_wrapped(value)) return read_wrapped(value, field, request.times);
  switch (value.kind()) {
    case json::Kind::null: return nullptr;
    case json::Kind::boolean: return value.is_true();
    case json::Kind::string: return std::string{value.text()};
    case json::Kind::number:
      if (const auto number = codec::to_exact_number(value)) return *number;
      throw bad_field(field, "has a number that does not fit in 64 bits");
    default:
      throw bad_field(field, "must be a number, a string, true, false, null, a $date or an $oid");
  }
}

Scalar read_label_operand(json::Value value, std::string_view field, const Request& /*request*/) {
  if (value.is(json::Kind::string) || value.is_integer()) return std::string{value.text()};
  throw bad_field(field, "must be a string or an integer; exists:false tests for a missing label");
}

/// What sets a `match` apart from a `where`.
struct FilterKind {
  std::span<const std::string_view> tests;
  Scalar (*read_operand)(json::Value, std::string_view field, const Request&);

  std::optional<Relation> relation_named(std::string_view word) const {
    const auto relation = relation_names.find(word);
    return relation && std::ranges::count(tests, relation_names[*relation]) > 0 ? relation
                                                                                : std::nullopt;
  }
};

constexpr FilterKind filter_of_data{tests_of_data, read_scalar};
constexpr FilterKind filter_of_labels{tests_of_labels, read_label_operand};

Condition read_test(std::string_view path, json::Value test, std::string_view outer,
                    const Request& request, const FilterKind& kind) {
  const auto& limits = request.limits;
  const auto field = fmt::format("{}.{}", outer, test.key());
  const auto relation = kind.relation_named(test.key());
  if (!relation) throw Arguments::not_one_of(kind.tests, test.key(), outer);
  Condition condition{std::string{path}, *relation};
  if (condition.relation == Relation::in) {
    if (!test.is(json::Kind::array)) throw bad_field(field, "must be a list");
    if (test.size() > limits.list_items) {
      throw Error{Code::too_large, fmt::format("in takes {} values at most", limits.list_items),
                  field}
          .at_limit("list_items");
    }
    for (const auto item : test)
      condition.operands.push_back(kind.read_operand(item, field, request));
    return condition;
  }
  if (condition.relation == Relation::exists) {
    if (!test.is(json::Kind::boolean)) throw bad_field(field, "must be true or false");
    condition.operands.emplace_back(test.is_true());
    return condition;
  }
  const bool orders = condition.relation >= Relation::gt && condition.relation <= Relation::lte;
  const bool is_date = is_wrapped(test) && test.find("$date");
  if (orders && !test.is(json::Kind::number) && !test.is(json::Kind::string) && !is_date) {
    throw bad_field(field, "must be a number, a string or a $date");
  }
  condition.operands.push_back(kind.read_operand(test, field, request));
  return condition;
}

class FilterReader {
public:
  FilterReader(const Request& request, std::string_view field, const FilterKind& kind)
      : request_(request), top_(field), kind_(kind) {}

  /// Adds the tests of an object, which lies within so many lists.
  void read(Filter& filter, json::Value tests, std::string_view field, std::size_t depth = 0) {
    count(std::max<std::size_t>(tests.size(), 1));
    if (const auto path = tests.repeated_key())
      throw bad_field(fmt::format("{}.{}", field, *path), "is given twice");
    for (const auto member : tests) {
      const auto inner = fmt::format("{}.{}", field, member.key());
      if ((member.key() == "$or" || member.key() == "$and") && !is_test_of_path(member)) {
        read_list(filter, member, inner, depth + 1);
      } else {
        read_tests(filter.conditions, member, inner);
      }
    }
  }

private:
  /// The data may have a field of any name, such as `$or`.
  bool is_test_of_path(json::Value member) const {
    if (!member.is(json::Kind::object)) return !member.is(json::Kind::array);
    return is_wrapped(member) ||
           (member.size() > 0 && kind_.relation_named((*member.begin()).key()));
  }

  void count(std::size_t fields) {
    const auto most = request_.limits.list_items;
    fields_ += fields;
    if (fields_ <= most) return;
    throw Error{Code::too_large, fmt::format("{} takes {} fields at most", top_, most), top_}
        .at_limit("list_items");
  }

  void read_list(Filter& filter, json::Value list, std::string_view field, std::size_t depth) {
    if (depth > deepest_filter)
      throw bad_field(field, fmt::format("is nested more than {} deep", deepest_filter));
    const auto not_a_list = [field] {
      return bad_field(field, "must be a list of one or more objects with tests");
    };
    if (!list.is(json::Kind::array) || list.size() == 0) throw not_a_list();
    auto* choice = list.key() == "$or" ? &filter.choices.emplace_back() : nullptr;
    for (const auto tests : list) {
      if (!tests.is(json::Kind::object)) throw not_a_list();
      read(choice == nullptr ? filter : choice->emplace_back(), tests, field, depth);
    }
  }

  void read_tests(std::vector<Condition>& conditions, json::Value member,
                  std::string_view field) const {
    if (member.is(json::Kind::array)) {
      throw bad_field(
          field,
          "cannot be a list; use in for one of several values, and $or or $and to join tests");
    }
    if (!member.is(json::Kind::object) || is_wrapped(member)) {
      conditions.push_back(
          {std::string{member.key()}, Relation::eq, {kind_.read_operand(member, field, request_)}});
      return;
    }
    if (member.size() == 0) throw bad_field(field, "has no test");
    if (member.repeated_key()) throw bad_field(field, "has a test twice");
    for (const auto test : member)
      conditions.push_back(read_test(member.key(), test, field, request_, kind_));
  }

  const Request& request_;
  std::string_view top_;
  const FilterKind& kind_;
  std::size_t fields_ = 0;
};

/// A null is as good as no field elsewhere, but here that would select more than was meant.
void refuse_nulls(const Arguments& arguments) {
  for (const auto* field : {"node", "nodes"}) {
    if (arguments.is_null(field)) throw bad_field(field, "cannot be null; it must name a device");
  }
  if (arguments.is_null("prefix")) {
    throw bad_field("prefix", R"(cannot be null; "" stands for every node)");
  }
  if (arguments.is_null("match")) throw bad_field("match", "cannot be null; leave it out");
}

std::shared_ptr<const Match> read_match(const Request& request) {
  const auto tests = request.arguments.object("match");
  if (!tests) return nullptr;
  Filter filter;
  FilterReader{request, "match", filter_of_labels}.read(filter, *tests, "match");
  return std::make_shared<const Match>(filter);
}

std::optional<Nodes> read_nodes(const Request& request) {
  const auto one = request.arguments.find("node");
  const auto many = request.arguments.list("nodes", request.limits.list_items);
  if (one && many) throw bad_field("nodes", "cannot be given with node");
  if (one) return Nodes{read_node(*one, "node")};
  if (!many) return std::nullopt;
  Nodes nodes;
  nodes.reserve(many->size());
  for (const auto item : *many) nodes.push_back(read_node(item, "nodes"));
  return nodes;
}

}  // namespace

std::string read_node(json::Value value, std::string_view field) {
  if (!value.is(json::Kind::string) && !value.is_integer()) {
    throw bad_field(field, field == "nodes" ? "must hold strings or integers"
                                            : "must be a string or an integer");
  }
  check_node(value.text(), field);
  return std::string{value.text()};
}

Filter read_filter(const Request& request, std::string_view field) {
  Filter filter;
  if (const auto tests = request.arguments.object(field))
    FilterReader{request, field, filter_of_data}.read(filter, *tests, field);
  return filter;
}

Duration read_max_age(const Arguments& arguments) {
  constexpr Duration usual = std::chrono::seconds{1};
  // Nothing is kept for so long, and the clock cannot count back through centuries.
  constexpr Duration longest = std::chrono::days{3'650};
  const auto text = arguments.text("max_age");
  const auto given = text ? std::min(parse_duration(*text, "max_age"), longest) : usual;
  return arguments.flag("fresh") ? Duration{0} : given;
}

Fields read_fields(const Request& request) {
  return request.arguments.texts("fields", request.limits.list_items);
}

Selection read_selection(const Request& request, std::string_view taken) {
  const auto& arguments = request.arguments;
  // A null widens nothing for an op that is about all nodes anyway, or about the report with a key.
  if (taken.starts_with("node") && !arguments.find("key")) refuse_nulls(arguments);
  Selection selection{.nodes = read_nodes(request)};
  if (const auto prefix = arguments.text("prefix")) {
    if (selection.nodes) throw bad_field("prefix", "cannot be given with node or nodes");
    if (!prefix->empty() && !is_node(*prefix))
      throw bad_field("prefix", "cannot be the start of a node");
    selection.prefix = *prefix;
  }
  selection.match = read_match(request);
  if ((selection.match || arguments.find("group_by")) && !selection.nodes && !selection.prefix)
    selection.prefix.emplace();
  selection.from = arguments.time("from", request.times, TimeUse::bound);
  selection.to = arguments.time("to", request.times, TimeUse::bound);
  selection.where = read_filter(request, "where");
  if (selection.from && selection.to && *selection.from > *selection.to) {
    throw bad_field("from", "must not be after to");
  }
  return selection;
}

}  // namespace riffle::api
