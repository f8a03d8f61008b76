#include "riffle/store/write/write_reports.hpp"

#include <boost/scope/scope_exit.hpp>
#include <fmt/core.h>

#include "riffle/store/write/horizon.hpp"

namespace riffle::store {
namespace {

/// Settles the writes that `layout` would refuse, and returns whether any is left.
bool refuse_unfit(std::span<Write> writes, const Layout& layout) {
  bool is_any_left = false;
  for (auto& write : writes) is_any_left |= write.prepare(layout);
  return is_any_left;
}

/// Settles the writes that need another layout or precision than the collection has.
void refuse_other_shapes(const Collection& collection, std::span<Write> writes) {
  const auto& actual = collection.layout->shape();
  for (auto& write : writes) {
    const auto& [shape, is_required] = *write.wanted;
    if (!is_required || write.outcome) continue;
    if (shape.layout == actual.layout && shape.precision == actual.precision) continue;
    write.outcome = Error{Code::layout_mismatch,
                          fmt::format("this needs the layout {} with precision {}, and {} has {}",
                                      layout_names[shape.layout], precision_names[shape.precision],
                                      cite(collection.name()), actual.describe())};
  }
}

}  // namespace

bool write_reports(Link& link, Catalog& catalog, const std::string& collection, Use use,
                   std::span<Write> writes, Clock::duration comparing_time) {
  const auto write_all = [&](const CollectionPtr& found) {
    refuse_other_shapes(*found, writes);
    refuse_expired(link, *found, writes);
    // Also after an error, by which time some may have their receipts.
    const boost::scope::scope_exit check{[&] { check_write_grace(link, *found, writes); }};
    found->storage().write(link, *found, writes, comparing_time);
    return found->storage().has_costly_commits;
  };
  const auto& if_new = writes.front().wanted->shape;
  try {
    return catalog.with(link, collection, Use::write, write_all, if_new);
  } catch (const Error& error) {
    if (error.code() != Code::no_collection || use != Use::write_or_create) throw;
  }
  // No collection is created for reports that it would refuse.
  return refuse_unfit(writes, *make_layout(if_new)) &&
         catalog.with(link, collection, use, write_all, if_new);
}

}  // namespace riffle::store
