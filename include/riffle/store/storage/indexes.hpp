#pragma once

#include <optional>
#include <span>
#include <string>

#include "riffle/store/storage/collection.hpp"

// The index that MongoDB keeps for a layout's order of rows. It makes the one on `_id` with the
// collection, and that cannot be dropped or hold an array.
namespace riffle::store {

inline constexpr std::string_view own_index_name = "riffle_order";

enum class IndexHealth : std::uint8_t {
  sound,
  missing,
  /// It has held an array, so MongoDB no longer trusts its order.
  multikey,
};

/// The layout's index, without the `_id` where MongoDB cannot index that.
Index stored_index(const Layout& layout);

/// What a query's hint should call it. Nothing if it is not among a collection's indexes.
std::optional<std::string> find_index(const Layout& layout,
                                      std::span<const bson::Document> indexes);

/// Makes sure that the collection has it, and waits until it is built.
void build_index(Link& link, const Collection& collection);

IndexHealth index_health(Link& link, const Listing& listing, const Layout& layout);

/// Calls `send` with the options for a command that reads through `index`. Throws
/// `layout_mismatch` if the collection needs that index and lacks it.
void send_with_hint(const Collection& collection, const Index& index,
                    const std::function<void(bson::Builder& options)>& send);

}  // namespace riffle::store
