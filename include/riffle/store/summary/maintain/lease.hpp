#pragma once

#include <memory>
#include <span>
#include <string>

#include "riffle/store/mongo/link.hpp"
#include "riffle/store/summary/state.hpp"

namespace riffle::store {

/// How long a lease lasts after its owner's last write. Each server measures it on its own clock.
inline constexpr Duration lease_time = std::chrono::seconds{10};

/// The right to write a companion's summaries. Every write checks it in the same transaction, so
/// an owner that was paused cannot overwrite its successor.
class Lease {
public:
  /// Takes it from whoever has it. Null if the state has been written since it was read.
  static std::unique_ptr<Lease> try_take(Link& link, const std::string& companion,
                                         const std::string& owner, const MaintainerState& state);

  /// Lets another server take it at once, if `owner` has it.
  static void release(Link& link, const std::string& companion, const std::string& owner);

  Lease(Link& link, std::string companion, std::string owner, std::int64_t beat)
      : link_(link),
        session_(link),
        companion_(std::move(companion)),
        owner_(std::move(owner)),
        beat_(beat) {}

  // Each of these throws `unavailable` if the lease is lost. After any error, it must be taken
  // anew.

  /// Stores the progress together with the effects of these `update` and `delete` commands.
  void commit(const Progress& progress, std::span<const bson::Document> commands = {});

  /// Likewise with an `update` command that must find its definition, or nothing is stored.
  void commit_with_definition(const Progress& progress, bson::View command);

  /// For work that takes long between commits. It writes only now and then.
  void keep_alive();

private:
  bson::Document filter_of_own() const;
  void renew(bson::View changes);
  void transact(bson::View changes, const std::function<void()>& work);
  void note_renewal(bool was_own);

  Link& link_;
  MongoSession session_;
  std::string companion_;
  std::string owner_;
  std::int64_t beat_;
  Clock::time_point renewed_ = Clock::now();
};

}  // namespace riffle::store
