#pragma once

#include <map>
#include <span>
#include <string>

#include "riffle/store/storage/series/series.hpp"

namespace riffle::store {

/// For each of these nodes that may have a report stored twice within `window`, times that cover
/// all such reports. Where there are no ties, MongoDB unpacks no bucket for this.
std::map<std::string, Window> times_of_copies(const Series& series,
                                              std::span<const std::string> nodes, Window window);

}  // namespace riffle::store
