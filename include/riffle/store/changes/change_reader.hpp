#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "riffle/codec/data.hpp"
#include "riffle/store/changes/change.hpp"
#include "riffle/store/mongo/link.hpp"

namespace riffle::store {

void write_event(json::Writer& out, const Layout& layout, const ReportEvent& event,
                 codec::Projection& fields);

/// One of the collections that a stream follows.
struct Followed {
  CollectionPtr collection;
  StreamDetail detail;
  /// Empty to begin where the stream does: at the earliest place of the others, or at the present.
  ResumeToken position;
};

/// Reads one change stream for any number of collections, a batch at a time. It is of no more use
/// after an error, and must not outlive its link.
///
/// The commands are sent by hand because libmongoc hides where a batch ends, and so cannot say
/// whether taking another event would block.
class ChangeReader {
public:
  /// Opens the stream, and fetches its first events. Throws `unsupported` or `history_lost`.
  ChangeReader(Link& link, std::vector<Followed> followed);
  ChangeReader(const ChangeReader&) = delete;
  ChangeReader& operator=(const ChangeReader&) = delete;
  ~ChangeReader() { close(); }

  /// What has just been fetched: a batch for each collection, in their order. The stream is of no
  /// more use for a collection whose batch has an `end`.
  std::vector<ChangeBatch> take_batches();
  /// Fetches more, waiting up to `max_wait` for an event.
  void fetch(Duration max_wait);

  /// Of the events that have just been fetched.
  std::size_t bytes() const { return events().bytes().size(); }
  /// The cluster time that the stream has reached.
  std::uint64_t read_up_to() const;
  /// The newest cluster time that MongoDB knew of when it answered.
  std::uint64_t time_of_cluster() const;

private:
  void open();
  void close();
  bool leave_out_busy_collections();
  bson::View cursor() const { return reply_.view().members("cursor"); }
  bson::View events() const;
  bool is_batch_full() const;
  std::int32_t events_to_ask_for() const;
  std::string cursor_collection() const;
  bool try_send(bson::View command, Reply& reply);
  void send(bson::View command);

  Link& link_;
  std::vector<Followed> followed_;
  std::uint32_t server_;
  MongoSession session_;
  bson::Document reply_;
  std::int32_t events_asked_for_ = 0;

  // Where the stream cannot name its collections, it learns which others to leave out.
  std::vector<std::string> left_out_;
  /// By collection, since the stream was opened.
  std::map<std::string, std::size_t> unwanted_events_;
  Clock::time_point opened_;
};

/// About a mebibyte of the reports that follow `after`, from a stream that is then closed again.
/// Without `after`, it is an empty batch at the present. Throws `no_collection` if the next thing
/// that happened was a drop, and `unavailable` if the collection must be looked up again.
ChangeBatch read_reports_after(Link& link, const CollectionPtr& collection,
                               const std::optional<ResumeToken>& after);

}  // namespace riffle::store
