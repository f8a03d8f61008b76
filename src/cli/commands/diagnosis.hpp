#pragma once

#include <string>
#include <vector>

#include "riffle/store/doctor.hpp"

namespace riffle::cli {

struct Finding {
  std::string what;
  /// Empty if `what` already says.
  std::string remedy;
  /// The `_id`s of some of the documents concerned.
  std::vector<std::string> ids;
};

/// An examination in words.
struct Diagnosis {
  std::string summary;
  std::vector<Finding> problems;
  /// What could be better, but is not wrong.
  std::vector<Finding> notes;
};

/// `cache_bytes` is what the servers have as `max-cache-bytes`.
Diagnosis diagnose(const store::Listing& listing, const store::Examination& found,
                   std::size_t cache_bytes);
Diagnosis diagnose(const store::Orphan& orphan);

}  // namespace riffle::cli
