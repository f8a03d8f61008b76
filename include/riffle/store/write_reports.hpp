#pragma once

#include <span>
#include <string>

#include "riffle/store/catalog/catalog.hpp"
#include "riffle/store/mongo/link.hpp"

namespace riffle::store {

/// `Storage::write` on the collection of that name, which `use` may allow it to create. Returns
/// that collection, or null if none was created because all writes were refused. There is one write
/// at least.
CollectionPtr write_reports(Link& link, Catalog& catalog, const std::string& collection, Use use,
                            std::span<Write> writes, Clock::duration comparing_time);

}  // namespace riffle::store
