#pragma once

#include <optional>

#include "riffle/api/op.hpp"

// Every request of every transport ends in one of these two functions.
namespace riffle::api {

/// Checks the client's role, the memory and the fields, runs the op's handler, and counts the
/// request. Whatever goes wrong is answered through the responder. `arguments` is a JSON object.
Task<> dispatch(Client& client, const Op& op, json::Value arguments, Responder& responder,
                std::string_view payload = {});

/// Answers and counts a request that failed before it could be dispatched. `op` may be null.
void refuse(Client& client, const Op* op, const Error& error, Responder& responder);

}  // namespace riffle::api
