#include "riffle/store/write/write_reports.hpp"

#include <boost/scope/scope_exit.hpp>

#include "riffle/store/write/horizon.hpp"
#include "riffle/store/write/write_in_halves.hpp"

namespace riffle::store {
namespace {

/// Settles the writes that `layout` would refuse, and returns whether any is left.
bool refuse_unfit(std::span<Write> writes, const Layout& layout) {
  bool is_any_left = false;
  for (auto& write : writes) {
    if (write.outcome) continue;
    try {
      layout.to_document(write);
      is_any_left = true;
    } catch (const Error& error) {
      write.outcome = error;
    }
  }
  return is_any_left;
}

}  // namespace

bool write_reports(Link& link, Catalog& catalog, const std::string& collection, Use use,
                   std::span<Write> writes, Clock::duration comparing_time) {
  const auto write_all = [&](const CollectionPtr& found) {
    refuse_behind_horizon(*found, writes);
    // Also after an error, by which time some may have their receipts.
    const boost::scope::scope_exit check{[&] { check_landed_in_time(link, *found, writes); }};
    const bool is_costly = found->layout->has_costly_commits();
    if (is_costly) {
      write_in_halves(link, found, writes, comparing_time);
    } else {
      found->layout->write(link, *found, writes, comparing_time);
    }
    return is_costly;
  };
  try {
    return catalog.with(link, collection, Use::write, write_all);
  } catch (const Error& error) {
    if (error.code() != Code::no_collection || use != Use::write_or_create) throw;
  }
  // No collection is created for reports that it would refuse.
  return refuse_unfit(writes, *make_layout({})) && catalog.with(link, collection, use, write_all);
}

}  // namespace riffle::store
