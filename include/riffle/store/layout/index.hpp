#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/model/selection.hpp"
#include "riffle/store/mongo/mongo_collection.hpp"

namespace riffle::store {

inline constexpr std::string_view own_index_name = "riffle_order";

enum class IndexHealth : std::uint8_t {
  sound,
  missing,
  /// It has held an array, so MongoDB no longer trusts its order.
  multikey,
};

/// The entries of an index in [low, high).
struct KeyBounds {
  bson::Document low;
  bson::Document high;
  /// Whether the documents within them come in order of time.
  bool by_time = false;

  /// The bounds as far as a filter can say them: equal fields, then the first one that differs.
  bson::Document filter() const;
};

/// An order of a collection's documents that MongoDB can seek in.
class Index {
public:
  /// Returns whether to go on.
  using Visit = std::function<bool(bson::View)>;

  explicit Index(std::vector<std::string> fields) : fields_(std::move(fields)) {}
  Index(const Index&) = delete;
  Index& operator=(const Index&) = delete;
  virtual ~Index() = default;

  /// They are ascending. In an order of rows, the last is `_id`.
  const std::vector<std::string>& fields() const { return fields_; }
  bson::Document pattern(Order order = Order::asc) const;
  /// The document's entry in the index.
  bson::Document key_of(bson::View document) const;

  /// Makes sure that the collection has it, and waits until it is built.
  virtual void build(Link& link, const MongoCollection& collection) const = 0;
  /// What a query's hint should call it. Nothing if it is not among a collection's indexes.
  virtual std::optional<std::string> name_in(std::span<const bson::Document> indexes) const = 0;
  virtual IndexHealth health(Link& link, const Listing& collection) const = 0;

  /// Reads up to `limit` documents from one end of the bounds, in one round trip.
  virtual void scan(Link& link, const MongoCollection& collection, const KeyBounds& bounds,
                    Order order, std::size_t limit, const Visit& visit) const = 0;

  /// A filter for which MongoDB seeks to the bounds, which must be one node's, and which passes
  /// what `scan` would read. Nothing if it would have to pass over the ties at the near end again.
  virtual std::optional<bson::Document> filter_of(const MongoCollection& collection,
                                                  const KeyBounds& bounds, Order order,
                                                  bool is_among_ties) const = 0;

  /// Runs a pipeline that begins with such a filter, and gives whole documents.
  virtual void aggregate(Link& link, const MongoCollection& collection, const bson::Array& pipeline,
                         const Visit& visit) const = 0;

  /// Leaves out the documents with an array in these fields, which have no one place in the index.
  virtual bson::Document fit_filter() const = 0;

protected:
  /// The options that every `scan` has.
  bson::Document scan_options(const MongoCollection& collection, Order order,
                              std::size_t limit) const;

private:
  std::vector<std::string> fields_;
};

/// Some entries of one index.
struct KeyRange : KeyBounds {
  const Index* index = nullptr;
  /// If they are all one node's.
  std::string node;
};

/// The index on `_id`, which every ordinary collection has.
std::unique_ptr<Index> make_id_index();

/// A secondary index on a node field and some further ones.
std::unique_ptr<Index> make_node_index(std::vector<std::string> fields);

/// Whether MongoDB's comparisons take two values to be of one type.
inline bool are_comparable(const bson::Element& a, const bson::Element& b) {
  return a.type() == b.type() || (a.number() && b.number());
}

}  // namespace riffle::store
