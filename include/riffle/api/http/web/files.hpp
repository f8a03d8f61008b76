// The web page, whose files are built into the binary.
#pragma once

#include "riffle/api/http/routes.hpp"

namespace riffle::api::http {

/// Finds the file, and chooses the format that suits it.
void read_web_call(Call& call, const Op& op, const Limits& limits);

}  // namespace riffle::api::http
