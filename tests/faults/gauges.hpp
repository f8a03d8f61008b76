#pragma once

#include <cstdint>
#include <string_view>

#include "support/replies.hpp"
#include "support/server.hpp"

// What can be read off a running server.
namespace riffle::testing {

/// The part of some work that a sanitized server can do in about the same time.
constexpr int scaled(int count) { return is_sanitized ? (count + 15) / 16 : count; }

double resident_megabytes(Server& server);

/// Prints the most that the server has ever had resident, and checks it unless `is_sanitized`.
void check_peak_memory(Server& server, double most_megabytes);

/// A figure of `stats`, named as in `/queues/busy`. A count of an op, an error or a refusal is 0
/// until the first. Any other name that `stats` lacks is thrown out.
std::int64_t figure(Wire& wire, std::string_view pointer);
/// Waits until that figure is `least` or more.
void await_figure(Wire& wire, std::string_view pointer, std::int64_t least);

/// The data `n` of the rows that a watch sends, until there are `count`.
Numbers watched(Wire& watcher, std::size_t count);

/// Prints a measurement under the name of the test that is running.
void report(std::string_view measurement);

}  // namespace riffle::testing
