#include "riffle/engine/watch.hpp"

#include <algorithm>
#include <utility>

#include "riffle/store/changes/change_reader.hpp"
#include "riffle/store/read/row_sink.hpp"

namespace riffle::engine {
namespace {

constexpr Duration heartbeat_interval = std::chrono::seconds{2};
/// After trouble, and between the reads of a watch that has caught up.
constexpr Duration pause_between_reads{250};
/// A step takes no further entry once it has looked at so much, or its line is so long.
constexpr std::size_t step_bytes = 128 * kibibyte;
/// What it counts for an entry whose report it need not look at.
constexpr std::size_t skipped_entry_bytes = 64;

}  // namespace

Watch::Watch(WatchQuery query, Clock::time_point now)
    : query_(std::move(query)),
      where_(query_.selection.where),
      fields_(query_.fields),
      position_(query_.resume),
      last_sent_(query_.resume.value_or(store::ResumeToken{})),
      next_heartbeat_(std::min(now + heartbeat_interval, query_.deadline)) {}

Watch::Action Watch::step(const ChangeLog& log, const Conditions& conditions) {
  const auto now = conditions.now;
  if (!position_) {
    if (now >= query_.deadline) throw out_of_time();
    return {.needs_read = true, .wake_at = query_.deadline};
  }
  if (!conditions.has_room) return {};

  Action action;
  std::string rows;
  const bool has_more = take_rows(log, rows);
  const bool is_first_line_due = is_confirmed_ && !has_sent_line_;
  const bool is_heartbeat_due = now >= next_heartbeat_;
  if (!rows.empty() || is_first_line_due || (is_heartbeat_due && conditions.is_drained)) {
    action.rows = std::move(rows);
    has_sent_line_ = true;
  }
  if (action.rows || is_heartbeat_due) next_heartbeat_ = now + heartbeat_interval;

  const auto* live = conditions.live_position;
  if (has_more) {
    action.wake_at = now;
  } else if (is_confirmed_ && live != nullptr && *position_ >= *live) {
    action.wake_at = next_heartbeat_;
  } else if (now < next_read_) {
    action.wake_at = std::min(next_heartbeat_, next_read_);
  } else {
    action.needs_read = true;
    action.wake_at = next_heartbeat_;
  }
  return action;
}

// A watch that goes back to the start of that cluster time passes over the same reports again.
store::ResumeToken Watch::discreet_position() const {
  return std::max(last_sent_, store::ResumeToken::before(position_->cluster_time()));
}

/// Returns whether it stopped short of what the log has.
bool Watch::take_rows(const ChangeLog& log, std::string& rows) {
  std::size_t examined = 0;
  const ChangeLog::Entry* last = nullptr;
  bool has_more = false;
  log.visit_after(collection(), *position_, [&](const ChangeLog::Entry& entry) {
    // A huge row has a line to itself, so that the rows before it are sent even if it cannot be.
    const bool is_huge = entry.report && entry.report->json.size() > query_.reply_bytes / 2;
    has_more = examined >= step_bytes || rows.size() >= step_bytes || (is_huge && !rows.empty());
    if (has_more) return false;
    confirm(*entry.collection);
    const auto size = rows.size();
    examined += add_row(rows, entry);
    if (rows.size() > size) last_sent_ = entry.to;
    last = &entry;
    return true;
  });
  if (last != nullptr) position_ = last->to;
  return has_more;
}

/// Returns how many bytes it had to look at.
std::size_t Watch::add_row(std::string& rows, const ChangeLog::Entry& entry) {
  if (!entry.report) return skipped_entry_bytes;
  const auto& [document, location] = entry.report->row;
  const auto match_bytes = selection_.match_bytes_of(location.node);
  if (!selection_.contains(location.node, location.time)) return skipped_entry_bytes + match_bytes;
  const auto& layout = *entry.collection->layout;
  if (where_.holds_for({document, layout.shape()})) {
    const bool is_first = rows.empty();
    json::Writer out{rows};
    if (fields_.keeps_all()) {
      out.value(json::Raw{entry.report->json});
    } else {
      store::write_event(out, layout, *entry.report, fields_);
    }
    if (is_first) store::check_row_size(rows.size(), query_.reply_bytes, layout, document);
  }
  return document.view().bytes().size() + match_bytes;
}

void Watch::confirm(const store::Collection& collection) {
  if (is_confirmed_ && collection.layout->has_nodes()) return;
  selection_ = query_.selection.resolved(collection.layout->shape());
  selection_.sort_nodes();
  is_confirmed_ = true;
}

void Watch::on_read(const store::ChangeBatch& batch, Clock::time_point now) {
  confirm(*batch.collection);
  if (!position_) position_ = batch.to;
  if (!batch.has_more) next_read_ = now + pause_between_reads;
}

void Watch::on_read_failure(const Error& error, Clock::time_point now) {
  if (!has_sent_line_ || !error.retry()) throw Error{error};
  next_read_ = now + pause_between_reads;
}

}  // namespace riffle::engine
