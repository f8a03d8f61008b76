#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/client/batch.hpp"
#include "riffle/client/error.hpp"
#include "riffle/client/request.hpp"

// The rules of the wire, with no socket in them.
namespace riffle::client {

/// Throws a `bad_request` Error that names `field` unless `text` is JSON.
Json checked_argument(std::string_view text, std::string_view field);

void append_on_one_line(std::string& out, Json value);

/// The time must not lie before 1970.
void append_seconds(std::string& out, Time time);

/// Whether the request does no harm if it takes effect twice.
bool is_repeatable(const Request& request);

/// Whether the request is answered by several lines.
bool is_streamed(const Request& request);

/// From the `error` object of a reply.
Error to_error(Json error);

/// Nothing if the reply is `ok`.
std::optional<Error> failure_of(const Reply& reply);

/// `stored_earlier` is how many reports the earlier attempts at the batch are known to have stored.
PutResult to_put_result(const Reply& reply, std::size_t stored_earlier);

}  // namespace riffle::client
