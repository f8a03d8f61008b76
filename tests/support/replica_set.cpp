#include "support/replica_set.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace riffle::testing {
namespace {

using boost::json::object;

MongoProcess make_member(std::vector<std::string> flags) {
  flags.insert(flags.end(), {"--replSet=riffle", "--wiredTigerCacheSizeGB=0.25"});
  return {"mongod", flags};
}

bool is_catching_up(const MongoProcess& member) {
  if (!member.is_running()) return false;
  const auto hello = member.administer(object{{"isMaster", 1}});
  return hello.at("ismaster") == false && hello.at("secondary") == false;
}

}  // namespace

ReplicaSet::ReplicaSet(const std::vector<std::string>& flags)
    : members_{make_member(flags), make_member(flags), make_member(flags)} {
  boost::json::array hosts;
  for (auto& member : members_) {
    member.start();
    hosts.push_back(object{{"_id", hosts.size()}, {"host", member.address()}});
  }
  const object settings{{"electionTimeoutMillis", 1500}, {"heartbeatIntervalMillis", 250}};
  const object set{{"_id", "riffle"}, {"members", hosts}, {"settings", settings}};
  members_.front().administer(object{{"replSetInitiate", set}});
  settle();
}

std::string ReplicaSet::uri(std::string_view database) const {
  return fmt::format("mongodb://{},{},{}/{}?replicaSet=riffle", members_[0].address(),
                     members_[1].address(), members_[2].address(), database);
}

std::size_t ReplicaSet::await_primary() const {
  std::size_t number = 0;
  eventually("the set has a primary", [&] {
    number = std::ranges::find_if(members_, &MongoProcess::takes_writes) - members_.begin();
    return number < members_.size();
  });
  return number;
}

void ReplicaSet::settle() {
  eventually("the members have caught up",
             [this] { return std::ranges::none_of(members_, is_catching_up); });
  await_primary();
}

}  // namespace riffle::testing
