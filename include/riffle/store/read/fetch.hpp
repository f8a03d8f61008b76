#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "riffle/store/mongo/side_call.hpp"
#include "riffle/store/read/range_cursor.hpp"

namespace riffle::store {

Batch fetch_one(const Reading& reading, const RangeRead& read);

/// Fetches beside the job. Nothing if no thread is free.
std::optional<SideCall<std::vector<Batch>>> try_fetch_beside(const Reading& reading,
                                                             std::vector<RangeRead> reads);

/// Fetches a batch for each of `count` ranges, in as few commands as the layout can, and those side
/// by side. `read_of` is asked as late as possible, since the documents of earlier ranges show how
/// many fit in memory. `take` is called once for each range, in any order.
void fetch_many(const Reading& reading, std::size_t count,
                const std::function<RangeRead(std::size_t)>& read_of,
                const std::function<void(std::size_t, Batch)>& take);

}  // namespace riffle::store
