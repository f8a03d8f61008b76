#pragma once

#include <deque>
#include <string>

#include "riffle/store/maintain/step.hpp"

namespace riffle::store {

/// Summarises a whole collection, a step at a time, from where the progress says that it stands.
class Build {
public:
  /// Commits some more of it. At the end, the progress is no longer `building`.
  void advance(const Step& step);

private:
  void read_reports(const Step& step, BuildPlace& place);
  void read_nodes(const Step& step, const Collection& collection, BuildPlace& place);

  /// Some nodes that follow the one at which the build stands.
  std::deque<std::string> next_nodes_;
};

}  // namespace riffle::store
