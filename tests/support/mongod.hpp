#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/value.hpp>

#include "support/process.hpp"

namespace riffle::testing {

using Json = boost::json::value;

Json parse(std::string_view text);

/// Sends a command, in Extended JSON, to the database in `uri`. Throws if it fails.
Json mongo_command(const std::string& uri, const Json& command);

/// A real `mongod` from the PATH, on loopback, with its data in a scratch folder.
class Mongod {
public:
  enum class Kind : std::uint8_t { replica_set, standalone };

  explicit Mongod(Kind kind = Kind::replica_set, std::vector<std::string> flags = {});

  /// The one-node replica set that most tests share.
  static Mongod& shared();

  /// Returns once it takes writes.
  void start();
  void kill() { process_.reset(); }
  const Process& process() const { return *process_; }

  int port() const { return port_; }
  std::string uri(std::string_view database) const;

private:
  Kind kind_;
  std::vector<std::string> flags_;
  Scratch data_;
  int port_ = free_port();
  bool is_initiated_ = false;
  std::optional<Process> process_;
};

/// A new database, reached without riffle: the way another program would.
class Database {
public:
  explicit Database(Mongod& mongod = Mongod::shared());

  const std::string& uri() const { return uri_; }
  Json command(const Json& command) const { return mongo_command(uri_, command); }

  void insert(std::string_view collection, const Json& documents) const;
  boost::json::array find(std::string_view collection,
                          const Json& filter = boost::json::object{}) const;

  /// How many documents, or index keys if more, MongoDB examines in `collection` during `action`.
  std::int64_t examined(std::string_view collection, const std::function<void()>& action) const;

private:
  std::string name_;
  std::string uri_;
};

}  // namespace riffle::testing
