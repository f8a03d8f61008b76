#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/value.hpp>

#include "riffle/codec/bson_builder.hpp"
#include "support/process.hpp"

namespace riffle::testing {

using Json = boost::json::value;

Json parse(std::string_view text);

/// Sends a command, in Extended JSON, to the database in `uri`. Throws if it fails.
bson::Document mongo_reply(const std::string& uri, const Json& command);

/// Likewise, with the reply in relaxed Extended JSON. A write error is thrown too.
Json mongo_command(const std::string& uri, const Json& command);

/// A `mongod` or `mongos` from the PATH, on a port of its own on loopback, with fail points on.
class MongoProcess {
public:
  /// Does not start it. A `mongod` is given a scratch folder for its data.
  MongoProcess(std::string program, const std::vector<std::string>& flags);

  void add_flag(std::string flag) { command_.push_back(std::move(flag)); }

  /// Returns once it listens. After a `kill`, it starts again with the same port and data.
  void start();
  /// As `kill -9` does.
  void kill() { process_.reset(); }
  bool is_running() const { return process_.has_value(); }
  const Process& process() const { return *process_; }

  int port() const { return port_.number(); }
  std::string address() const { return "127.0.0.1:" + std::to_string(port()); }
  /// Reaches this process alone, even while it is a secondary.
  std::string uri(std::string_view database) const;

  /// Sends a command to its `admin` database.
  Json administer(const Json& command) const { return mongo_command(uri("admin"), command); }
  bool takes_writes() const;
  void await_writes() const;
  /// Makes it the primary of `set`, a configuration without members.
  void initiate_alone(boost::json::object set) const;

private:
  Scratch data_;
  ReservedPort port_;
  std::vector<std::string> command_;
  std::optional<Process> process_;
};

}  // namespace riffle::testing
