#include "riffle/cli/import/roles.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "riffle/base/text.hpp"
#include "riffle/base/trim.hpp"
#include "riffle/cli/command.hpp"
#include "riffle/cli/import/column_names.hpp"
#include "riffle/cli/import/time/date_text.hpp"
#include "riffle/cli/stored_id.hpp"
#include "riffle/model/key.hpp"

namespace riffle::cli {
namespace {

using ColumnNames = std::vector<std::string>;

/// What a role can be given to.
struct Choice {
  std::span<const Column> columns;
  std::span<const Column> nested;
};

template <class Test>
ColumnNames names_where(std::span<const Column> columns, Test test) {
  ColumnNames names;
  for (const auto& column : columns) {
    if (test(column)) names.push_back(column.name);
  }
  return names;
}

ColumnNames all_names(std::span<const Column> columns) {
  return names_where(columns, [](const Column&) { return true; });
}

template <class Test>
bool mostly(const Column& column, Test test) {
  const auto passes = [&](const std::string& sample) { return static_cast<bool>(test(sample)); };
  return 2 * std::ranges::count_if(column.samples, passes) > std::ssize(column.samples);
}

const Column* column_named(std::span<const Column> columns, std::string_view name) {
  const auto found = std::ranges::find(columns, name, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

/// `candidates` of which none is plainly right, or else the nested paths that pass `test`, or else
/// all there is.
Error unsure(std::string_view role, ColumnNames candidates, const Choice& choice, auto test,
             std::string_view remedy) {
  if (candidates.empty()) candidates = names_where(choice.nested, test);
  if (candidates.empty()) candidates = all_names(choice.columns);
  const auto known =
      candidates.empty() ? "no column is left for it" : "the candidates are " + listed(candidates);
  return {Code::bad_request, fmt::format("can't tell which column is the {}; {}. Choose with {}",
                                         role, known, remedy)};
}

bool may_be_node(const Column& column) {
  const auto is_measured = [](const std::string& text) {
    return to_number<double>(text) && text.find('.') != std::string::npos;
  };
  const auto is_word = [](auto& text) {
    return !to_number<double>(text) && !looks_like_time(text);
  };
  return (may_be_node_name(column.name) && !mostly(column, is_measured)) || mostly(column, is_word);
}

bool may_be_time(const Column& column) { return mostly(column, looks_like_time); }

std::string guess_node(const Choice& choice) {
  auto names = names_where(choice.columns, [](auto& c) { return is_usual_node_name(c.name); });
  if (names.size() == 1) return names.front();
  if (names.empty()) names = names_where(choice.columns, may_be_node);
  throw unsure("node", names, choice, may_be_node,
               "--node-column, or give every row one node with --node");
}

/// A date and a time of day, in that order, if that is what the two are.
std::optional<ColumnNames> as_date_and_clock(std::span<const Column> columns, ColumnNames names) {
  const auto is_clock = [](const std::string& text) {
    return to_written_time("1 Jan 2000 " + text);
  };
  const auto is_date = [](const std::string& text) { return text.find(':') == std::string::npos; };
  const auto is_dotted_clock = [&](std::string text) {
    std::ranges::replace(text, '.', ':');
    return is_clock(text);
  };
  if (mostly(*column_named(columns, names[0]), is_clock)) std::swap(names[0], names[1]);
  const bool fits = mostly(*column_named(columns, names[0]), is_date) &&
                    mostly(*column_named(columns, names[1]), is_dotted_clock);
  return fits ? std::optional{names} : std::nullopt;
}

ColumnNames guess_time(const Choice& choice) {
  const auto columns = choice.columns;
  auto names = names_where(columns, [](const Column& c) { return is_usual_time_name(c.name); });
  if (names.size() == 1) return names;
  if (names.size() == 2) {
    if (const auto pair = as_date_and_clock(columns, names)) return *pair;
  }
  if (names.empty()) {
    names = names_where(columns, may_be_time);
    if (std::ranges::count(names, "_time") > 0) return {"_time"};
    if (names.size() == 1 && mostly(*column_named(columns, names[0]), to_written_time))
      return names;
    const auto* id = column_named(columns, "_id");
    if (names.empty() && id != nullptr && mostly(*id, time_of_object_id)) return {id->name};
  }
  throw unsure("time", names, choice, may_be_time,
               "--time-column, or if the rows have no time, give --time now");
}

/// What is plain from the program that wrote the file.
Roles roles_by_origin(std::span<const Column> columns, bool is_export) {
  if (is_export) return {"node", {"time"}, "received", {"key", "node", "time"}};
  Roles roles;
  if (column_named(columns, "createTime") != nullptr) roles.received = "createTime";
  const auto* id = column_named(columns, "_id");
  if (id == nullptr) return roles;
  if (mostly(*id, to_key_parts)) return {"_id", {"_id"}, roles.received, {"_id", "nodeId"}};
  roles.ignored = {"_id"};
  if (column_named(columns, "nodeId") != nullptr) roles.node = "nodeId";
  if (column_named(columns, "measureDate") != nullptr) roles.time = {"measureDate"};
  return roles;
}

}  // namespace

std::string listed(std::vector<std::string> names) {
  constexpr std::size_t most_listed = 30;
  const auto left_out = names.size() - std::min(names.size(), most_listed);
  names.resize(names.size() - left_out);
  std::ranges::transform(names, names.begin(), cite);
  if (left_out > 0) names.push_back(fmt::format("and {} more", left_out));
  return fmt::to_string(fmt::join(names, ", "));
}

bool is_named(std::string_view name, std::string_view given) {
  return equal_ignoring_case(trimmed(name), trimmed(given));
}

std::optional<std::string> find_column(std::span<const Column> columns, std::string_view given) {
  if (const auto* exact = column_named(columns, given)) return exact->name;
  const auto names = names_where(columns, [&](const Column& c) { return is_named(c.name, given); });
  return names.size() == 1 ? std::optional{names.front()} : std::nullopt;
}

std::string required_column(std::span<const Column> columns, std::string_view given,
                            std::string_view flag) {
  if (auto name = find_column(columns, given)) return *name;
  throw UsageError{fmt::format("{} names {}, but the columns are {}", flag, cite(given),
                               listed(all_names(columns)))};
}

bool Roles::has(std::string_view column) const {
  return column == node || column == received || column == name || column == value ||
         std::ranges::count(time, column) > 0 || std::ranges::count(ignored, column) > 0;
}

Roles choose_roles(std::span<const Column> columns, std::span<const Column> nested,
                   const ReadSettings& settings, bool is_export) {
  std::vector<Column> kept{columns.begin(), columns.end()};
  for (const auto& drop : settings.drops) {
    std::erase_if(kept, [name = find_column(columns, drop)](auto& c) { return c.name == name; });
  }
  auto roles = roles_by_origin(kept, is_export);
  if (settings.node) roles.node.reset();
  if (settings.node_column) {
    roles.node = required_column(columns, *settings.node_column, "--node-column");
  }
  if (settings.name_column) {
    roles.name = required_column(columns, *settings.name_column, "--name-column");
    roles.value = required_column(columns, *settings.value_column, "--value-column");
  }
  if (!settings.time_columns.empty() || settings.is_timed_now) roles.time.clear();
  for (const auto& given : settings.time_columns) {
    roles.time.push_back(required_column(columns, given, "--time-column"));
  }
  // A document's time is in its _id sooner than in its time of arrival.
  const auto last_resort = column_named(kept, "_id") != nullptr ? "_id" : roles.received;
  std::erase_if(kept, [&](const Column& c) { return c.name != last_resort && roles.has(c.name); });
  if (roles.time.empty() && !settings.is_timed_now) roles.time = guess_time({kept, nested});
  if (!roles.node && !settings.node) roles.node = guess_node({kept, nested});
  return roles;
}

}  // namespace riffle::cli
