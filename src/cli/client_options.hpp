#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "riffle/base/zone.hpp"
#include "riffle/client/request.hpp"
#include "riffle/client/settings.hpp"

namespace riffle::cli {

/// How a client command reaches the server.
struct ServerOptions {
  void declare(Options& options);
  client::Settings settings() const;

  std::string retry_for = "5s";
  std::string address = "127.0.0.1:7410";
  std::string token_file;
  bool tls = false;
  std::string tls_ca;
  std::string timeout = "30s";
};

/// The two sides of an option such as `site=north`. Throws a UsageError that names `flag`.
std::pair<std::string, std::string> name_and_value(std::string_view text, std::string_view flag);

/// The options that choose reports. A command declares the ones that it takes.
struct QueryOptions {
  void declare_collection(Options& options);
  void declare_nodes(Options& options);
  void declare_match(Options& options);
  void declare_group_by(Options& options);
  /// The collection, the nodes and `--where`.
  void declare_selection(Options& options);
  void declare_range(Options& options);
  void declare_fields(Options& options);
  void declare_zone(Options& options);

  client::Query query() const;
  /// The zone to show times in: the one given, if one was.
  std::optional<Zone> display_zone() const;

  std::optional<std::string> collection;
  std::vector<std::string> nodes;
  std::optional<std::string> prefix;
  std::vector<std::string> match;
  std::vector<std::string> group_by;
  std::optional<std::string> where;
  std::optional<std::string> having;
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::vector<std::string> fields;
  std::optional<std::string> zone;
};

/// Options that go into a request as they are given: `--fill-by` is its field `fill_by`.
class RequestOptions {
public:
  /// An option without a value or choices is a flag.
  void declare(Options& options, Option option);

  bool is_set(const std::string& flag) const { return flags_.at(flag).value_or(false); }
  bool is_given(const std::string& flag) const { return flags_.at(flag).has_value(); }
  const std::optional<std::string>& text(const std::string& name) const { return texts_.at(name); }

  void add_to(client::Request& request) const;

private:
  std::map<std::string, std::optional<bool>> flags_;
  std::map<std::string, std::optional<std::string>> texts_;
};

}  // namespace riffle::cli
