#pragma once

#include <memory>

#include "riffle/api/http/format.hpp"
#include "riffle/api/op.hpp"

namespace riffle::api::http {

/// Whether its reply can be a table.
bool has_csv_format(const Op& op);

/// Throws `bad_request` unless the request's reply can be a table.
std::unique_ptr<Format> make_csv_format(const Op& op, const Arguments& arguments,
                                        const Limits& limits);

}  // namespace riffle::api::http
