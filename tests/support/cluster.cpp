#include "support/cluster.hpp"

#include <fmt/core.h>

namespace riffle::testing {
namespace {

using boost::json::object;

MongoProcess make_part(std::string_view set, const char* role) {
  return {"mongod",
          {role, fmt::format("--replSet={}", set), "--wiredTigerCacheSizeGB=0.5",
           // A change stream through `mongos` waits for word from the quietest of them.
           "--setParameter=periodicNoopIntervalSecs=1",
           // A chunk cannot return to a shard until its old copy there is deleted.
           "--setParameter=orphanCleanupDelaySecs=1"}};
}

}  // namespace

Cluster::Cluster()
    : config_(make_part("config", "--configsvr")),
      shards_{make_part(shard_names[0], "--shardsvr"), make_part(shard_names[1], "--shardsvr")},
      router_("mongos", {"--configdb=config/" + config_.address()}) {
  config_.start();
  config_.initiate_alone({{"_id", "config"}, {"configsvr", true}});
  if (config_.administer(object{{"buildInfo", 1}}).at("versionArray").at(0).as_int64() >= 6) {
    router_.add_flag(fmt::format("--setParameter=loadBalancerPort={}", load_balancer_port()));
  }
  router_.start();
  administer(object{{"balancerStop", 1}});
  for (std::size_t i = 0; i < shards_.size(); ++i) {
    shards_[i].start();
    shards_[i].initiate_alone({{"_id", shard_names[i]}});
    administer(object{{"addShard", fmt::format("{}/{}", shard_names[i], shards_[i].address())}});
  }
}

Cluster& Cluster::shared() {
  static Cluster instance;
  return instance;
}

std::vector<std::string> Cluster::storage_uris(std::string_view database) const {
  return {shards_[0].uri(database), shards_[1].uri(database)};
}

}  // namespace riffle::testing
