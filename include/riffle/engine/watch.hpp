#pragma once

#include <optional>
#include <string>

#include "riffle/codec/data.hpp"
#include "riffle/engine/change_log.hpp"

namespace riffle::engine {

/// What one watcher asks to see.
struct WatchQuery {
  std::string collection;
  Selection selection;
  Fields fields;
  /// Absent to begin at the present.
  std::optional<store::ResumeToken> resume;
  /// For the first line.
  Deadline deadline;
  std::size_t reply_bytes = Limits{}.reply_bytes;
};

/// One watch, as a state machine without I/O. All that it holds is its position in the collection's
/// history. Its rows come from the change log. Where that has a gap which the live stream will not
/// fill, it asks for a read from MongoDB.
class Watch {
public:
  struct Conditions {
    Clock::time_point now;
    /// Whether the client may be sent rows, and whether it has taken all that it was sent.
    bool has_room = true;
    bool is_drained = true;
    /// The live stream will add everything after this to the log. Null if there is no stream.
    const store::ResumeToken* live_position = nullptr;
  };

  struct Action {
    /// A line to send, with `position()` as its resume: JSON values with commas between, or none.
    std::optional<std::string> rows;
    /// Whether what follows `position()` should be read from MongoDB, or go on being read.
    bool needs_read = false;
    /// When to take the next step, unless something changes sooner.
    Deadline wake_at = Deadline::max();
  };

  Watch(WatchQuery query, Clock::time_point now);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

  /// It does a bounded amount of work. Throws `timeout` if the present is not found in time.
  Action step(const ChangeLog& log, const Conditions& conditions);

  /// A read has ended, and its batch is in the log. Throws if the query does not suit the
  /// collection.
  void on_read(const store::ChangeBatch& batch, Clock::time_point now);

  /// Throws the error, unless a line has been sent and the trouble may pass.
  void on_read_failure(const Error& error, Clock::time_point now);

  /// The reports that follow are selected by these.
  void go_by(const ScopeAndLabels& given) {
    selection_.go_by(given);
    query_.selection.go_by(given);
  }

  const std::string& collection() const { return query_.collection; }

  /// Everything up to here has been sent. Absent until the present has been found.
  const std::optional<store::ResumeToken>& position() const { return position_; }

  /// A place to resume from that tells nothing of the reports which it has not sent. `position()`
  /// may hold the key of any. There must be a position.
  store::ResumeToken discreet_position() const;
  bool searches_reports() const {
    return query_.fields || !query_.selection.where.empty() || query_.selection.is_narrowed();
  }
  bool has_sent_line() const { return has_sent_line_; }

private:
  bool take_rows(const ChangeLog& log, std::string& rows);
  std::size_t add_row(std::string& rows, const ChangeLog::Entry& entry);
  void confirm(const store::Collection& collection);

  WatchQuery query_;
  /// The query's, resolved once the watch is confirmed.
  Selection selection_;
  codec::Predicate where_;
  codec::Projection fields_;
  std::optional<store::ResumeToken> position_;
  /// Of the last report that it has sent, or else the one that it was given.
  store::ResumeToken last_sent_;
  /// The position is known to lie in the history of a collection that suits the query.
  bool is_confirmed_ = false;
  bool has_sent_line_ = false;
  Deadline next_heartbeat_;
  Deadline next_read_;
};

}  // namespace riffle::engine
