#pragma once

#include <chrono>
#include <cstddef>

namespace riffle {

inline constexpr std::size_t kibibyte = 1024;
inline constexpr std::size_t mebibyte = 1024 * kibibyte;

struct Limits {
  // One request.
  std::size_t line_bytes = 8 * mebibyte;
  std::size_t guest_line_bytes = 2 * kibibyte;
  std::size_t http_body_bytes = 64 * kibibyte;
  std::size_t report_bytes = 1 * mebibyte;
  std::size_t data_depth = 64;
  std::size_t batch_reports = 10'000;
  std::size_t page_rows = 10'000;
  std::size_t page_bytes = 8 * mebibyte;
  std::size_t page_documents = 100'000;
  std::size_t list_items = 1'000;
  std::size_t aggregate_groups = 100'000;
  std::size_t reply_bytes = 32 * mebibyte;

  // The whole server.
  std::size_t connections = 10'000;
  std::size_t http_connections = 1'000;
  std::size_t collections = 2'000;
  std::size_t cursors = 100'000;
  std::size_t watchers = 1'000;
  std::size_t watch_streams = 64;
  std::size_t queued_jobs = 4'096;
  std::size_t cursor_bytes = 96 * mebibyte;
  std::size_t input_bytes = 64 * mebibyte;
  std::size_t output_bytes = 96 * mebibyte;
  std::size_t write_bytes = 48 * mebibyte;
  std::size_t cache_bytes = 256 * mebibyte;
  std::size_t read_ahead_bytes = 32 * mebibyte;
  std::size_t result_bytes = 64 * mebibyte;

  std::chrono::milliseconds cursor_idle = std::chrono::minutes{10};
  std::chrono::milliseconds stall = std::chrono::seconds{60};
  std::chrono::milliseconds shutdown = std::chrono::seconds{20};

  /// Throws `too_large` past `reply_bytes`.
  void check_reply_size(std::size_t bytes) const;
};

}  // namespace riffle
