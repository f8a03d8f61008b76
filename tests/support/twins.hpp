#pragma once

#include <array>
#include <random>

#include "support/proxy.hpp"
#include "support/summaries.hpp"

// For tests of the archive, which no client must be able to tell from documents.
namespace riffle::testing {

/// Two servers for collections with an archive, and one on another database for their twins.
struct TwinServers {
  /// With a proxy, the two reach MongoDB through that.
  explicit TwinServers(const Deployment& mongo = Deployment::shared(),
                       const std::string& delete_delay = "1ms", const Proxy* proxy = nullptr);

  Database database;
  std::array<Server, 2> servers;
  Database plain_database;
  Server plain_server{plain_database.uri()};
  Wire plain{plain_server.port()};
};

/// The `define` of each kind of layout that can have an archive.
extern const std::vector<std::string> layouts_with_archive;

/// A collection that is to have an archive, and its twin, which has the same name and gets the same
/// writes. Whatever finds them to differ throws.
class Twins {
public:
  /// The reports before this are old enough for `archive`.
  static std::int64_t edge() { return days_ago(3); }
  static std::int64_t first_second() { return days_ago(7); }

  Twins(TwinServers& servers, std::string name, std::string_view define, unsigned seed);

  /// Stores reports of a few nodes on both sides of the edge. One day needs several packs, one node
  /// has only old reports, and another program adds documents of every type, and misfits.
  void fill();
  /// Sends a `define` to the one with the archive.
  Json define(const Object& request, std::size_t server = 0);

  /// Late reports, resends, conflicts, merges and deletes, whose replies must be the same.
  void write_through(std::size_t server);
  /// Late reports, and replacements. It also updates and deletes documents that have not moved.
  void write_as_another_program(bool deletes = true);

  /// Every op that reads, with some selections.
  void compare(std::size_t server);
  /// Byte for byte.
  void compare_documents() const;

  /// Whether no report before the edge is a document, and `collections` counts them all.
  bool is_archived(std::size_t server = 0);
  /// Of `collections`.
  Json archived(std::size_t server = 0);
  /// The reply of the one with the archive, which must be that of its twin.
  Json ask_both(std::size_t server, std::string_view op, Object request);

  const std::string& name() const { return name_; }
  /// Null if the collection has no nodes.
  Json node(std::size_t number) const;

private:
  std::int64_t below(std::int64_t bound) { return static_cast<std::int64_t>(random_() % bound); }
  bool has_nodes() const { return !definition_.at("node_field").is_null(); }
  Json some_node();
  std::int64_t some_time();
  Object some_selection(bool needs_nodes);
  Object readings();
  Object report(const Json& node, std::int64_t second, const Object& data) const;
  Object foreign_address(const Json& node, std::int64_t second) const;
  Object foreign_document(const Json& node, std::int64_t second, const Object& data) const;
  void update_as_another_program(const Object& statement, std::string_view verb);

  Json ask(std::size_t server, std::string_view op, const Object& request) const;
  void compare_pages(std::size_t server, Object request);
  void compare_once_known(std::size_t server, std::string_view op, Object request);

  TwinServers& servers_;
  std::string name_;
  Json definition_;
  std::mt19937 random_;
  /// Those that have been put, for resends.
  List reports_;
  /// Keys that pages have given.
  List keys_;
  std::int64_t late_documents_ = 0;
};

}  // namespace riffle::testing
