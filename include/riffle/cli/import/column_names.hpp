#pragma once

#include <string_view>

// The names that files usually give to columns, in any letter case and with any word separators.
namespace riffle::cli {

bool is_usual_node_name(std::string_view name);
bool is_usual_time_name(std::string_view name);

/// Names such as `id` or `site`, which are as often something else.
bool may_be_node_name(std::string_view name);

// Those of a long table's two columns: what a reading is of, and the reading.
bool is_usual_quantity_name(std::string_view name);
bool is_usual_value_name(std::string_view name);

}  // namespace riffle::cli
