#include "riffle/cli/import/roles.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"
#include "riffle/cli/import/column_names.hpp"
#include "riffle/cli/import/time/date_text.hpp"
#include "riffle/cli/stored_id.hpp"
#include "riffle/model/key.hpp"

namespace riffle::cli {
namespace {

/// What a role can be given to.
struct Choice {
  std::span<const Column> columns;
  std::span<const Column> nested;
};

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

bool is_clock(const std::string& text) {
  return to_written_time("1 Jan 2000 " + text) && text.find(':') != std::string::npos;
}

bool is_dotted_clock(std::string text) {
  std::ranges::replace(text, '.', ':');
  return is_clock(text);
}

bool lacks_clock(const std::string& text) { return text.find(':') == std::string::npos; }

/// A date and a time of day, in that order, if that is what the two are.
std::optional<ColumnNames> as_date_and_clock(std::span<const Column> columns, ColumnNames names) {
  if (mostly(*column_named(columns, names[0]), is_clock)) std::swap(names[0], names[1]);
  const bool fits = mostly(*column_named(columns, names[0]), lacks_clock) &&
                    mostly(*column_named(columns, names[1]), is_dotted_clock);
  return fits ? std::optional{names} : std::nullopt;
}

/// Where a guessed column has bare dates, another may have their times of day, or just a time such
/// as that of sunrise. It is the first if it comes next and the dates repeat, and then this throws.
std::optional<std::string> clock_advice(std::span<const Column> columns, const std::string& name) {
  const auto& dates = *column_named(columns, name);
  const auto clocks = std::ranges::find_if(columns, [](auto& c) { return mostly(c, is_clock); });
  if (clocks == columns.end() || !mostly(dates, lacks_clock) || !mostly(dates, to_written_time))
    return std::nullopt;
  auto advice = fmt::format("if {} has the time of day, give --time-column {} --time-column {}",
                            cite(clocks->name), shell_word(name), shell_word(clocks->name));
  const bool repeats = std::ranges::adjacent_find(dates.samples) != dates.samples.end();
  if (&*clocks != &dates + 1 || !repeats) return advice;
  throw Error{Code::bad_request,
              fmt::format("{} has only dates; {}, and otherwise just the first of those",
                          cite(name), advice)};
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
  if (roles.time.empty() && !settings.is_timed_now) {
    roles.time = guess_time({kept, nested});
    if (roles.time.size() == 1) roles.advice = clock_advice(kept, roles.time.front());
  }
  if (!roles.node && !settings.node) roles.node = guess_node({kept, nested});
  return roles;
}

}  // namespace riffle::cli
