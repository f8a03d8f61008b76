#pragma once

#include <concepts>

#include "riffle/api/responder.hpp"

namespace riffle::api {

/// Sends one line of an answer of many. All but the last have `"more":true`.
void reply_in_stream(Client& client, const Request& request, Responder& responder, bool has_more,
                     std::invocable<json::Writer&> auto write_members) {
  // The token may have been revoked since the first line.
  client.authorize(Role::read, request.collection);
  responder.reply([&](json::Writer& out) {
    if (has_more) out.member("more", true);
    write_members(out);
  });
}

}  // namespace riffle::api
