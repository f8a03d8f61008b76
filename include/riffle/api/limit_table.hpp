#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <variant>

#include "riffle/base/limits.hpp"
#include "riffle/base/time.hpp"

namespace riffle::api {

struct LimitEntry {
  /// As `info` shows it.
  std::string_view name;
  std::string_view flag;
  std::variant<std::size_t Limits::*, Duration Limits::*> member;
  std::string_view help;
  /// The highest count that the code behind the limit can honour.
  std::size_t most = mebibyte * mebibyte;
};

/// The one table that feeds `info` and the settings of `serve`.
inline constexpr auto limit_table = std::to_array<LimitEntry>({
    {"line_bytes", "max-line-bytes", &Limits::line_bytes,
     "Bytes in one request, over the HTTP API too", 1024 * mebibyte},
    {"guest_line_bytes", "max-guest-line-bytes", &Limits::guest_line_bytes,
     "Bytes in one request before auth", 1024 * mebibyte},
    {"http_body_bytes", "max-http-body-bytes", &Limits::http_body_bytes,
     "Bytes in the body of a request to the Spring routes", 1024 * mebibyte},
    {"report_bytes", "max-report-bytes", &Limits::report_bytes, "Bytes of one report's data",
     15 * mebibyte},
    {"data_depth", "max-data-depth", &Limits::data_depth, "Levels of nesting in data", 100},
    {"batch_reports", "max-batch-reports", &Limits::batch_reports, "Reports in one put"},
    {"page_rows", "max-page-rows", &Limits::page_rows, "Rows in a page"},
    {"page_bytes", "max-page-bytes", &Limits::page_bytes, "Bytes past which a page ends"},
    {"page_documents", "max-page-documents", &Limits::page_documents,
     "Documents that a page may pass over"},
    {"list_items", "max-list-items", &Limits::list_items, "Nodes, fields or values in a list"},
    {"aggregate_groups", "max-groups", &Limits::aggregate_groups, "Groups in an aggregate"},
    {"reply_bytes", "max-reply-bytes", &Limits::reply_bytes, "Bytes in one reply"},
    {"connections", "max-connections", &Limits::connections, "Open connections"},
    {"http_connections", "max-http-connections", &Limits::http_connections,
     "Open HTTP connections"},
    {"collections", "max-collections", &Limits::collections,
     "Collections in the database, at which a write creates no more"},
    {"cursors", "max-cursors", &Limits::cursors, "Open cursors"},
    {"watchers", "max-watchers", &Limits::watchers, "Watches under way"},
    {"watch_streams", "max-watch-streams", &Limits::watch_streams,
     "Watched collections that the change stream carries"},
    {"queued_jobs", "max-queued-jobs", &Limits::queued_jobs, "Requests waiting for a worker"},
    {"cursor_bytes", "max-cursor-bytes", &Limits::cursor_bytes, "Bytes of all cursors"},
    {"input_bytes", "max-input-bytes", &Limits::input_bytes, "Bytes of all unread input"},
    {"output_bytes", "max-output-bytes", &Limits::output_bytes, "Bytes of all unsent replies"},
    {"write_bytes", "max-write-bytes", &Limits::write_bytes, "Bytes of all uncommitted puts"},
    {"cache_bytes", "max-cache-bytes", &Limits::cache_bytes,
     "Bytes of the fleets that are kept in memory"},
    {"read_ahead_bytes", "max-read-ahead-bytes", &Limits::read_ahead_bytes,
     "Bytes of all rows that are read ahead"},
    {"result_bytes", "max-result-bytes", &Limits::result_bytes,
     "Bytes of all results of agg and latest being built"},
    {"cursor_idle", "cursor-idle", &Limits::cursor_idle, "How long an unused cursor is kept"},
    {"stall", "stall-timeout", &Limits::stall,
     "How long a peer may stall in mid-line or mid-reply"},
    {"shutdown", "shutdown-timeout", &Limits::shutdown, "How long shutdown waits for replies"},
});

}  // namespace riffle::api
