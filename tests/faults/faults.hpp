#pragma once

#include "riffle/base/time.hpp"
#include "support/replica_set.hpp"
#include "support/replies.hpp"
#include "support/server.hpp"

// What can be done to a running process.
namespace riffle::testing {

/// Stops a process for as long as this lives. Its sockets stay open, and silent.
class Frozen {
public:
  explicit Frozen(const Process& process = Deployment::shared().front().process())
      : process_(process) {
    process_.freeze();
  }
  Frozen(const Frozen&) = delete;
  Frozen& operator=(const Frozen&) = delete;
  ~Frozen() { process_.signal(SIGCONT); }

private:
  const Process& process_;
};

/// Sets MongoDB's `failCommand`, and returns how often it had been met before.
std::int64_t set_fail_point(const Deployment& mongo, const Json& mode, const Object& data = {});

/// While this lives, MongoDB lets the first such command on a collection through, and holds up each
/// of the others for a while.
class Held {
public:
  Held(const Database& database, std::string_view collection, std::string_view command,
       Duration each = std::chrono::seconds{is_sanitized ? 10 : 3});
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  ~Held();

  /// Returns once one is being held.
  void await_one() const;

private:
  const Deployment& mongo_;
  std::int64_t held_before_;
};

/// Writes until MongoDB's history no longer reaches the maintainer's checkpoint.
void overrun_oplog(const Database& database);

/// `kill -9`, and a new start.
void crash(auto& program) {
  program.kill();
  program.start();
}

/// Kills the primary, and brings it back once another has been elected.
inline void fail_over(ReplicaSet& set) {
  set.settle();
  auto& victim = set.primary();
  victim.kill();
  set.primary();
  victim.start();
}

/// A stack on a MongoDB of its own, which a test may kill.
template <class Kind>
struct OwnStack {
  Kind mongo;
  Database database{mongo};
  Server server{database.uri()};
};

}  // namespace riffle::testing
