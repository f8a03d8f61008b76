// How InfluxDB's routes are asked and answered, in its versions 1 and 2.
#pragma once

#include "riffle/api/http/routes.hpp"

namespace riffle::api::http {

/// From `Authorization`, as a token or a password, or else the password `p` in the query.
std::optional<std::string> influx_token_of(const HttpRequest& request);

/// Only `precision` is read. The database, the bucket and the like mean nothing here.
void read_influx_call(Call& call, const Op& op, const Limits& limits);

class InfluxFormat final : public Format {
public:
  HttpResponse respond(std::string reply) override;
  HttpResponse refuse(const Error& error, std::string_view id) const override;
};

}  // namespace riffle::api::http
