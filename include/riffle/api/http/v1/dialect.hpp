// How the routes under `/v1` are asked.
#pragma once

#include "riffle/api/http/routes.hpp"

namespace riffle::api::http {

/// All but `auth`, since each request brings its own token.
bool is_served_over_http(const Op& op);

/// JSON, or for a stream, JSON Lines or events.
std::unique_ptr<Format> make_op_format(const HttpRequest& request, const Op& op);

/// From the body of a POST, or the query of a GET.
void read_op_call(Call& call, const Op& op, const Limits& limits);

/// From the path and the query. The body stays, as the payload.
void read_ingest_call(Call& call, const Op& op, const Limits& limits);

}  // namespace riffle::api::http
