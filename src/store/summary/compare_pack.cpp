#include "store/summary/compare_pack.hpp"

#include "riffle/store/read/range_reader.hpp"

namespace riffle::store {

PackComparison compare_with_documents(Link& link, const Collection& documents,
                                      const std::string& node, ArchivedPack& pack) {
  const auto& layout = *documents.layout;
  const auto range = layout.range_for({node, pack.span()}).value();
  const ReadContext context{&link, documents, Order::asc};
  RangeReader reader{context, range};
  PackComparison found{RowSet(pack.size())};
  bool has_misfits = false;
  for (std::size_t next = 0; reader.advance({pack.size() + 1, 2 * DocumentSizes::reply_bytes});) {
    const auto& [document, location, is_placeholder, json] = reader.row();
    has_misfits |= !location.fits();
    if (!location.fits()) continue;
    const auto stored = layout.stored_form(document);
    found.bytes += stored.bytes().size();
    const bool is_next = next < pack.size() && pack.stored(next) == stored;
    const auto row = is_next ? next : pack.find(document);
    found.has_every_document &= is_next || (row && pack.stored(*row) == stored);
    if (!row) continue;
    found.with_document.set(*row);
    next = *row + 1;
  }
  if (!has_misfits && found.with_document.any())
    found.filters.push_back(layout.filter_of_range(range));
  for (std::size_t row = 0; has_misfits && row < pack.size(); ++row) {
    if (found.with_document[row]) found.filters.push_back(layout.filter_of_report(pack.flat(row)));
  }
  return found;
}

}  // namespace riffle::store
