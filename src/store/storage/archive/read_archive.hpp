#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// `Storage::read` of an ordinary collection: its documents, and the archived reports that no
/// document stands for.
std::vector<Batch> read_with_archive(Link& link, const Collection& collection, Order order,
                                     std::span<const RangeRead> reads);

/// Likewise the report with this `_id`, flat. `find_document` looks among the documents.
std::optional<bson::Document> find_with_archive(
    Link& link, const Collection& collection, const bson::Element& id,
    const std::function<std::optional<bson::Document>(const Collection&)>& find_document);

}  // namespace riffle::store
