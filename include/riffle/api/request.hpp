// Every request of every transport is read into a `Request`, and ends in `dispatch` or `refuse`.
#pragma once

#include <memory>
#include <string>

#include <boost/container/small_vector.hpp>

#include "riffle/api/arguments/arguments.hpp"
#include "riffle/api/http_settings.hpp"
#include "riffle/api/tokens.hpp"
#include "riffle/engine/put.hpp"
#include "riffle/engine/settings.hpp"
#include "riffle/model/selection.hpp"
#include "riffle/runtime/task.hpp"

namespace riffle::api {

class Client;
class Responder;
struct Op;

/// One for each collection that a request stores reports in.
using Puts = boost::container::small_vector<std::shared_ptr<engine::Put>, 1>;

/// One request's arguments, with those that every op takes read already.
struct Request {
  /// Takes what `read` needs to know of the client, and the server's defaults. The request's text
  /// has at most `bytes`.
  Request(const Client& client, std::size_t bytes);

  /// Checks the client's role and the fields, and reads the common ones and any reports. It uses
  /// nothing that changes, so any thread may call it. `given` is a JSON object, and `payload` is
  /// the body of an HTTP request, where that is not the arguments.
  void read(const Op& op, json::Value given, std::string_view payload = {});

  /// For a request whose turn has come only now, which also moves the times that go by `now`.
  void restart_clock(const Op& op);

  Arguments arguments;
  const Limits& limits;
  const http::ApiSettings& http_api;
  std::shared_ptr<const Grant> grant;
  std::string collection;
  /// The nodes and times that the request may touch. Every op that reads, stores or deletes reports
  /// goes by this, so the token's scope in it applies to them all.
  Selection selection;
  TimeReader times;
  Duration timeout;
  Deadline deadline;
  /// Its reports that have no time count up from this. It is taken on the reactor, so that the ids
  /// of all requests are in the order of their arrival.
  ArrivalId first_arrival;

  /// The memory that the arguments hold, with the copies that a handler makes of them.
  std::size_t held_bytes = 0;
  Puts puts;
};

/// Checks the token's quotas, gives the selection its labels, runs the op's handler, and counts the
/// request. Whatever goes wrong is answered through the responder.
Task<> dispatch(Client& client, const Op& op, Request& request, Responder& responder);

/// Answers and counts a request that failed before it could be dispatched. `op` may be null.
/// `request` is as much of it as could be read, for the log.
void refuse(Client& client, const Op* op, const Error& error, Responder& responder,
            const Request* request = nullptr);

}  // namespace riffle::api
