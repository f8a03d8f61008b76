#pragma once

#include <map>
#include <optional>
#include <string>

#include "riffle/store/mongo/link.hpp"
#include "riffle/store/summary/companion.hpp"

// One server at a time maintains a database's summaries and retention. One document says which,
// and how far it has come with each collection, as docs/stored-format.md describes it. So an idle
// collection costs no command, on that server or any other.
namespace riffle::store {

/// How long a lease lasts after its owner's last write. Each server measures it on its own clock.
inline constexpr Duration lease_time = std::chrono::seconds{10};

/// What the maintainer tells the other servers of one collection's summaries.
struct PublishedProgress {
  /// Of the companion's state. The rest holds for as long as the state has no other.
  std::int64_t version = 0;
  /// As in `Progress`.
  bson::Document source;
  /// While they are being built: how many reports have been read.
  std::optional<std::int64_t> rows_built;
  /// How many days wait to be summarised again.
  std::int64_t due_days = 0;
  /// The cluster time of the checkpoint. It can be later than that in the state, which is written
  /// only when there is something else to write, and now and then.
  std::uint64_t checkpoint = 0;
};

struct LeaseRecord {
  using Published = std::map<std::string, PublishedProgress, std::less<>>;
  /// Empty if nobody has the lease.
  std::string owner;
  bson::Document session;
  /// It grows with each write, which shows that the owner is alive.
  std::int64_t beat = 0;
  /// By the bytes of each companion's identity, so none holds for one that was dropped or restored.
  Published published;

  /// Null if there is none.
  const PublishedProgress* published_for(bson::View companion_identity) const;
  /// Moves the checkpoint of a companion's state on, as far as has been published.
  void bring_up_to_date(MaintainerState& state, bson::View companion_identity) const;
};

/// As a majority has it.
LeaseRecord read_lease(Link& link);

/// The right to maintain the database. It must not outlive its link.
///
/// It only keeps servers from getting in each other's way. A server that was paused does no harm,
/// because each commit checks the version of the companion's state, and each purge the definition.
class Lease {
public:
  /// Takes it from whoever has it. Null if the record has been written since it was read.
  static std::unique_ptr<Lease> try_take(Link& link, const std::string& owner, LeaseRecord record);
  /// Lets another server take it at once, if `owner` has it.
  static void release(Link& link, const std::string& owner);

  Lease(Link& link, LeaseRecord record)
      : link_(link), session_(link, SessionMark::move), record_(std::move(record)) {}

  const LeaseRecord& record() const { return record_; }
  /// For transactions. A successor ends this session, so that none can keep it waiting.
  MongoSession& session() { return session_; }

  // These throw `unavailable` if the lease is lost.
  void renew();
  /// Renews it too.
  void publish(LeaseRecord::Published published);
  /// For work that takes long. It renews only now and then.
  void keep_alive();

private:
  void write(bson::View update);

  Link& link_;
  MongoSession session_;
  LeaseRecord record_;
  Clock::time_point renewed_ = Clock::now();
};

}  // namespace riffle::store
