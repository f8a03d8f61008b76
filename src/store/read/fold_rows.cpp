#include "riffle/store/read/fold_rows.hpp"

#include <fmt/core.h>

#include "riffle/store/read/row_stream.hpp"

namespace riffle::store {

void RowFolder::add(const Row& row, std::span<Partial> partials) {
  for (const auto& match : codec::Data{row.document, collection_.layout->shape()}.match(fields_)) {
    if (const auto number = match.member.number()) {
      partials[match.path].add({*number, row.location.time});
    } else if (!match.member.is(BSON_TYPE_NULL)) {
      partials[match.path].ignore();
    }
  }
}

void RowFolder::add_all(const Selection& selection, Pool& pool) {
  auto stream = RowStream::node_by_node(link_, collection_, selection);
  std::size_t buckets = 0;
  while (const auto* row = stream.next_row()) {
    add(*row, pool.add_rows(row->location.time));
    if (std::exchange(buckets, pool.size()) != pool.size()) reserve_memory(pool);
  }
}

void RowFolder::reserve_memory(const Pool& pool) const {
  const auto& limits = link_.limits();
  if (pool.size() > limits.aggregate_groups || pool.bytes() > limits.result_bytes) {
    throw Error{Code::too_large,
                fmt::format("the aggregate would pass {} groups, or {} bytes while they are "
                            "combined; use a longer every, a shorter range or fewer fields",
                            limits.aggregate_groups, limits.result_bytes),
                "every"}
        .at_limit("aggregate_groups");
  }
  link_.job().reserve_result(pool.bytes());
}

}  // namespace riffle::store
