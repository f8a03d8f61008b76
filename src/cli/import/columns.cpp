#include "riffle/cli/import/columns.hpp"

#include <fmt/format.h>

#include "riffle/base/text.hpp"
#include "riffle/base/trim.hpp"
#include "riffle/cli/command.hpp"

namespace riffle::cli {

ColumnNames all_names(std::span<const Column> columns) {
  return names_where(columns, [](const Column&) { return true; });
}

const Column* column_named(std::span<const Column> columns, std::string_view name) {
  const auto found = std::ranges::find(columns, name, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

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

}  // namespace riffle::cli
