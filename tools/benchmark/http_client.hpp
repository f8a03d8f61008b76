#pragma once

#include <span>
#include <string>
#include <string_view>

namespace riffle::benchmark {

/// As InfluxDB's documentation advises.
inline constexpr std::size_t points_in_batch = 5'000;

std::string http_post(std::string_view target, std::string_view body,
                      std::string_view headers = {});

/// Sends writes one at a time, as a collector does, and checks that each is taken.
void send_batches(int port, std::span<const std::string> batches);

/// Posts a form to a port on loopback, and returns the body of the reply, which must be a success.
std::string post_form(int port, std::string_view path, std::string_view name,
                      std::string_view value);

}  // namespace riffle::benchmark
