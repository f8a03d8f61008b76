#include "riffle/store/storage/series/series.hpp"

namespace riffle::store {

bson::Document Series::match(bson::View nodes, Window window) const {
  const auto times = bson::object(time_path(), bson::object("$gte", window.from, "$lt", window.to));
  return bson::object("$match", bson::object("$and", bson::array(nodes, times)));
}

// A collection that has no definition may have no index either. MongoDB can still read it by time.
void Series::aggregate(const bson::Array& pipeline, const Link::Visit& visit) const {
  if (collection.index_name) {
    layout.stored_index().aggregate(link, collection, pipeline, visit);
  } else {
    link.aggregate(collection.name(), pipeline, {}, visit, collection.sizes.get());
  }
}

}  // namespace riffle::store
