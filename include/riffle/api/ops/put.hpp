// What `put` and the routes that store reports have in common.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "riffle/api/request.hpp"
#include "riffle/api/responder.hpp"

namespace riffle::api {

/// A put without reports, with the request's `on_conflict`.
std::shared_ptr<engine::Put> begin_put(const Request& request);

/// A report that arrives with this request, still without its data. It gets an arrival id if it has
/// no `time`, or one that goes by `now`.
Report arriving_report(const Request& request, std::string node, std::optional<json::Value> time);

/// For a body whose reports are counted as they are read. Throws `too_large` if so many are the
/// most that one request may have.
void check_batch_has_room(std::size_t reports, const Limits& limits);

/// Stores it in the request's collection, and has it answered.
Task<> answer_put(Client& client, const Request& request, Responder& responder,
                  std::shared_ptr<engine::Put> put, bool is_batch);

}  // namespace riffle::api
