#pragma once

#include <string_view>

#include <catch2/catch_test_macros.hpp>

#include "support/deployment.hpp"

// For tests that only some kinds of MongoDB can run.
namespace riffle::testing {

inline void skip_without_change_streams() {
  if (Deployment::shared().is_standalone()) SKIP("a standalone has no change streams");
}

inline void skip_before_mongodb(int major, std::string_view feature) {
  if (!Deployment::shared().is_at_least(major)) SKIP("this MongoDB has no " << feature);
}

inline void skip_without_backup_tools() {
  if (!Deployment::shared().is_at_least(6) || Deployment::shared().is_sharded()) {
    SKIP("the backup tools are for newer versions, and need other steps for a cluster");
  }
}

}  // namespace riffle::testing
