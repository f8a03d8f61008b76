#pragma once

#include <span>
#include <string>

#include "riffle/store/mongo/link.hpp"
#include "riffle/store/store.hpp"

namespace riffle::store {

/// `Storage::write` on the collection of that name, which `use` may allow it to create. Returns
/// that collection, or null if none was created because all writes were refused. There is one write
/// at least. One with a scope is refused outside that, and creates no collection.
CollectionPtr write_reports(Link& link, Store& store, const std::string& collection, Use use,
                            std::span<Write> writes, Clock::duration comparing_time);

}  // namespace riffle::store
