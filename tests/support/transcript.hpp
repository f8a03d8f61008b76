#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/operator.hpp"

// A transcript is a text of requests, each followed by its replies:
//
//     line {"op":"ping"}              a request of the line protocol
//     < {"ok":true}                   a reply
//     names {"op":"stats"}            likewise, but only the names in the reply are kept
//     until {"op":"count"}            a request that is repeated until it has the reply that
//     follows http /path {"a":1}              a POST, or without a body a GET mongo {"insert":"a",
//     ...}       a command that another program sends to MongoDB
namespace riffle::testing {

struct Exchange {
  std::string channel;
  std::string request;
  std::vector<Json> replies;
};

std::vector<Exchange> parse_transcript(const std::string& text);
std::string transcript_text(const std::vector<Exchange>& exchanges);

/// Sends the request, and returns the replies. It leaves out what may be reworded, which is an
/// error's message, and what differs from run to run: a cursor's handle, the horizon, and whether
/// rows were read or summaries.
std::vector<Json> replies_to(const Exchange& exchange, HttpStack& stack);

/// Whether `actual` equals `expected`, except that its objects may have further members.
bool has_all_of(const Json& actual, const Json& expected);

}  // namespace riffle::testing
