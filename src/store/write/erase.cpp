#include "riffle/store/write/erase.hpp"

#include "riffle/store/layout/range_commands.hpp"
#include "riffle/store/read/count.hpp"

namespace riffle::store {
namespace {

void check_can_erase(Link& link, const Collection& collection) {
  collection.check_writable();
  collection.layout->check_can_erase(link, collection);
}

std::int64_t erase_matches(Link& link, const Collection& collection,
                           std::span<const bson::Document> filters, bool dry_run) {
  if (dry_run) return count_documents(link, collection, filters);
  std::int64_t total = 0;
  for (const auto some : split_for_commands(link, filters)) {
    total += delete_matches(link, collection, some);
  }
  return total;
}

}  // namespace

std::int64_t erase(Link& link, const Collection& collection, const Erasure& erasure) {
  check_can_erase(link, collection);
  const auto& layout = *collection.layout;
  const auto& selection = erasure.selection;
  layout.check_node_given(selection.nodes.has_value());
  const auto filters =
      erasure.all ? layout.filters_of_nodes(*selection.nodes) : filters_of(layout, selection);
  return erase_matches(link, collection, filters, erasure.dry_run);
}

std::int64_t erase_by_key(Link& link, const Collection& collection, std::string_view key,
                          bool dry_run) {
  check_can_erase(link, collection);
  const auto& layout = *collection.layout;
  const auto document = layout.find(link, collection, key);
  if (!document) return 0;
  const auto filter = layout.filter_of_report(*document);
  const auto erased = erase_matches(link, collection, {&filter, 1}, dry_run);
  if (erased > 0 || !layout.may_have_copies() || !layout.find(link, collection, key)) return erased;
  throw Error{Code::unsupported,
              "this report is stored without an _id, so delete it with node, from and to", "key"};
}

}  // namespace riffle::store
