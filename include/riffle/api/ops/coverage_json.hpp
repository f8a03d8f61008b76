#pragma once

#include "riffle/codec/json_writer.hpp"
#include "riffle/store/read/coverage.hpp"

namespace riffle::api {

/// As members of a reply.
inline void write_coverage(json::Writer& out, const store::Coverage& coverage) {
  out.member("rows_read", coverage.rows_read);
  if (coverage.misfits > 0) out.member("misfits", coverage.misfits);
  if (coverage.warning) out.member("warning", *coverage.warning);
}

}  // namespace riffle::api
