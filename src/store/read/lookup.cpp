#include "riffle/store/read/lookup.hpp"

#include "riffle/store/read/row_stream.hpp"

namespace riffle::store {

std::optional<OwnedRow> find_by_key(Link& link, const Collection& collection,
                                    std::string_view key) {
  auto document = collection.storage().find(link, collection, key);
  if (!document) return std::nullopt;
  auto location = collection.layout->locate(*document);
  return OwnedRow{std::move(*document), std::move(location)};
}

std::optional<OwnedRow> find_first(Link& link, const Collection& collection,
                                   const Selection& selection, Order order) {
  RowStream stream{link, collection, selection, order, {}};
  const auto* row = stream.next_row();
  if (row == nullptr) return std::nullopt;
  return OwnedRow{bson::Document{row->document}, row->location};
}

}  // namespace riffle::store
