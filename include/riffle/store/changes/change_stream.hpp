#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "riffle/model/change.hpp"
#include "riffle/store/changes/resume_token.hpp"
#include "riffle/store/mongo/link.hpp"
#include "riffle/store/mongo/mongo_collection.hpp"

namespace riffle::store {

/// A collection's change stream, a batch at a time. It does not reopen itself.
///
/// The commands are sent by hand because libmongoc hides where a batch ends, and so cannot say
/// whether taking another event would block.
class ChangeStream {
public:
  struct Request {
    /// Absent to begin now.
    std::optional<ResumeToken> after;
    /// Whether an update carries its document, at the cost of a read.
    bool looks_up_updates = false;
    /// Whether an event carries its document as it was before and after, where MongoDB has kept
    /// that.
    bool has_images = false;
    /// The stages that follow `$changeStream`.
    bson::Array stages;
    std::int32_t batch_events = 1;
  };

  /// Opens the stream, with a first batch. Throws `unsupported` or `history_lost`.
  ChangeStream(Link& link, const MongoCollection& collection, const Request& request);
  ChangeStream(const ChangeStream&) = delete;
  ChangeStream& operator=(const ChangeStream&) = delete;
  ~ChangeStream();

  /// Replaces the batch, waiting up to `max_wait` for an event. Throws `no_collection` once the
  /// collection has been dropped or renamed.
  void fetch(Duration max_wait, std::int32_t batch_events);

  bson::View events() const;
  std::size_t event_count() const;
  /// Whether more events are likely to be waiting.
  bool is_batch_full() const;
  /// The place after the batch.
  ResumeToken token() const;
  static ResumeToken token_of(bson::View event);
  /// Nothing for an event that ends the stream, such as a drop.
  static std::optional<Change::Kind> kind_of(bson::View event);

  /// The cluster time of MongoDB's newest write.
  std::uint64_t time_of_cluster() const;
  /// Whether MongoDB has not reached the place yet, as with a token from another deployment.
  bool is_in_future(const ResumeToken& place) const;

private:
  bson::View cursor() const { return reply_.view().members("cursor"); }
  bool try_send(bson::View command, Reply& reply);
  void send(bson::View command);

  Link& link_;
  std::string name_;
  std::int32_t batch_events_;
  std::uint32_t server_;
  MongoSession session_;
  bson::Document reply_;
};

}  // namespace riffle::store
