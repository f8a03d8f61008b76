#include "riffle/model/definition.hpp"
#include "riffle/store/layout/index.hpp"
#include "riffle/store/mongo/link.hpp"

namespace riffle::store {
namespace {

/// Going backward through a clustered collection, MongoDB 7.0 swaps which end of a range is
/// included, and so drops the row at the low end. Here both are included.
bson::Document backward_filter(const KeyBounds& bounds) {
  const auto low = *bounds.low.view().begin();
  const auto high = *bounds.high.view().begin();
  if (!are_comparable(low, high)) return bounds.filter();
  return bson::object(id_field, bson::object("$gte", low, "$lte", high, "$ne", high));
}

class IdIndex final : public Index {
public:
  IdIndex() : Index({std::string{id_field}}) {}

  // MongoDB makes it with the collection, and it cannot be dropped or hold an array.

  void build(Link& /*link*/, const MongoCollection& /*collection*/) const override {}

  std::optional<std::string> name_in(std::span<const bson::Document> /*indexes*/) const override {
    return "_id_";
  }

  IndexHealth health(Link& /*link*/, const Listing& /*collection*/) const override {
    return IndexHealth::sound;
  }

  bson::Document fit_filter() const override { return {}; }

  void scan(Link& link, const MongoCollection& collection, const KeyBounds& bounds, Order order,
            std::size_t limit, const Visit& visit) const override {
    link.find(collection.name(), *filter_of(collection, bounds, order, false),
              scan_options(collection, order, limit), visit);
  }

  std::optional<bson::Document> filter_of(const MongoCollection& collection,
                                          const KeyBounds& bounds, Order order,
                                          bool /*is_among_ties*/) const override {
    const bool is_backward_scan = collection.listing.clustered && order == Order::desc;
    return is_backward_scan ? backward_filter(bounds) : bounds.filter();
  }

  void aggregate(Link& link, const MongoCollection& collection, const bson::Array& pipeline,
                 const Visit& visit) const override {
    link.aggregate(collection.name(), pipeline, collection.command_options, visit,
                   collection.sizes.get());
  }
};

}  // namespace

std::unique_ptr<Index> make_id_index() { return std::make_unique<IdIndex>(); }

}  // namespace riffle::store
