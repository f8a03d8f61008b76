#pragma once

#include <string>
#include <vector>

#include "riffle/store/doctor/guess_shape.hpp"

// Which fields look like what, by their names and values.
namespace riffle::store {

// Paths, the likeliest first. Their values may be of types that riffle cannot use.
std::vector<std::string> likely_node_fields(const Documents& documents);
std::vector<std::string> likely_time_fields(const Documents& documents);

/// One that most of the documents have.
std::optional<SampleArray> find_sample_array(const Documents& documents);

}  // namespace riffle::store
