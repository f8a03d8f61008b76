#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "riffle/base/time.hpp"
#include "riffle/store/mongo/driver.hpp"
#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// What a collection is wanted for.
enum class Use : std::uint8_t { read, write, write_or_create };

Error no_such_collection(const Link& link, const std::string& name);

/// Remembers for a second how each collection is laid out, so that a page is one round trip.
class Catalog {
public:
  /// Calls `work(const CollectionPtr&)`, and again if the collection was replaced since it was
  /// looked up. Throws `no_collection`, `layout_mismatch` or `unsupported`. A collection that is
  /// created, or is empty and has no definition, gets the shape `if_new`.
  auto with(Link& link, const std::string& name, Use use, auto work,
            const Shape& if_new = usual_shape.shape) {
    try {
      return work(find(link, name, use, if_new));
    } catch (const StaleCollection&) {
      distrust(name);
    } catch (const MongoError& error) {
      if (!error.is(ServerCode::collection_uuid_mismatch)) throw;
      distrust(name);
    }
    return work(find(link, name, use, if_new));
  }

  /// Asks MongoDB, whatever is remembered. A change stream needs this, since it can be opened on a
  /// collection that is gone.
  CollectionPtr look_up(Link& link, const std::string& name) {
    distrust(name);
    return find(link, name, Use::read, usual_shape.shape);
  }

  /// Gives each of these collections that has used a leftover under another name that definition,
  /// since its new name would not find it.
  void follow_renamed_leftovers(Link& link, std::span<const Listing> listings);

  /// Makes the next use of the collection look it up.
  void distrust(const std::string& name);

  /// Returns once no server trusts what it had looked up before the call.
  static void wait_for_other_servers();

private:
  struct Entry {
    CollectionPtr collection;
    Clock::time_point trusted_until;
  };

  CollectionPtr find(Link& link, const std::string& name, Use use, const Shape& if_new);
  Entry remembered(const std::string& name);
  Listing listing_for(Link& link, const std::string& name, Use use, const Shape& if_new);
  void count_new_collection(Link& link, const std::string& name);

  std::mutex mutex_;
  std::unordered_map<std::string, Entry> entries_;
  /// The database's collections when they were last listed, and those that writes have begun to
  /// create since.
  std::unordered_set<std::string> names_;
  Clock::time_point names_trusted_until_;
};

}  // namespace riffle::store
