#pragma once

#include <memory>

#include "cli/import/source.hpp"

namespace riffle::cli {

/// Where the clocks go back, the order of a node's rows tells which of two equal times is which.
std::unique_ptr<Source> settling_repeated_hours(std::unique_ptr<Source> source);

/// Makes one row of a long table's readings of one node and time.
std::unique_ptr<Source> joining_readings(std::unique_ptr<Source> source);

}  // namespace riffle::cli
