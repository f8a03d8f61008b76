#pragma once

#include <functional>
#include <string_view>

#include "riffle/base/time.hpp"
#include "riffle/store/mongo/driver.hpp"

// libmongoc has one timeout for all calls, and no way to interrupt one. So riffle opens the
// connections that its calls use, and decides itself how long each may wait.
namespace riffle::store {

/// Asked a few times a second while a call waits for `host`, which has been silent since then.
using ShouldGiveUp = std::function<bool(std::string_view host, Clock::time_point since)>;

/// While it lives, the calls of this thread wait only for as long as the function lets them. A call
/// that gives up fails as a timeout does, which the driver may retry once on a new connection.
class WaitPolicy {
public:
  explicit WaitPolicy(ShouldGiveUp should_give_up);
  WaitPolicy(const WaitPolicy&) = delete;
  WaitPolicy& operator=(const WaitPolicy&) = delete;
  ~WaitPolicy();

private:
  ShouldGiveUp should_give_up_;
};

/// A `mongoc_stream_initiator_t` for connections, with or without TLS, that obey a WaitPolicy.
mongoc_stream_t* open_socket_stream(const mongoc_uri_t* uri, const mongoc_host_list_t* host,
                                    void* unused, bson_error_t* error);

}  // namespace riffle::store
