#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/deployment.hpp"

namespace riffle::testing {

/// A single `mongod`.
class Mongod : public Deployment {
public:
  enum class Kind : std::uint8_t { replica_set, standalone };

  explicit Mongod(Kind kind = Kind::replica_set, std::vector<std::string> flags = {});

  /// A replica set of one member.
  static Mongod& shared();

  /// After a `kill`. Returns once it takes writes.
  void start();
  void kill() { server_.kill(); }
  const Process& process() const { return server_.process(); }

  int port() const { return server_.port(); }
  std::string uri(std::string_view database) const override { return server_.uri(database); }
  const MongoProcess& front() const override { return server_; }

private:
  MongoProcess server_;
};

/// A date for a command or a document, in Extended JSON.
Json date_of(std::int64_t second);

struct Work {
  /// Each further batch of a cursor is one too. One `listIndexes` a second is not counted: riffle
  /// sends it to refresh its catalog, so it depends on the clock and not on the request.
  std::int64_t commands = 0;
  /// Documents, or index keys if more.
  std::int64_t examined = 0;
};

/// A new database, reached without riffle: the way another program would.
class Database {
public:
  explicit Database(const Deployment& deployment = Deployment::shared());

  const Deployment& deployment() const { return *deployment_; }
  const std::string& name() const { return name_; }
  const std::string& uri() const { return uri_; }
  Json command(const Json& command) const { return mongo_command(uri_, command); }

  void insert(std::string_view collection, const Json& documents) const;
  boost::json::array find(std::string_view collection,
                          const Json& filter = boost::json::object{}) const;

  /// What MongoDB does in `collection` during `action`. In a cluster, on the busiest shard.
  Work work(std::string_view collection, const std::function<void()>& action) const;
  std::int64_t examined(std::string_view collection, const std::function<void()>& action) const {
    return work(collection, action).examined;
  }

private:
  const Deployment* deployment_;
  std::string name_;
  std::string uri_;
};

}  // namespace riffle::testing
