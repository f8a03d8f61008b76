#pragma once

#include <memory>

#include "riffle/model/page.hpp"
#include "riffle/service/call.hpp"

// What `page`, `scan` and the cursor ops have in common.
namespace riffle::service {

inline constexpr Names<Order, 2> order_names{{"asc", "desc"}};

std::size_t read_limit(const Call& call, std::size_t usual = 1000);
std::shared_ptr<const Walk> read_walk(const Call& call);
/// From `limit`, and `after` or `before`.
Move read_move(const Call& call);

Task<Page> fetch_page(Call& call, std::shared_ptr<const Walk> walk, Move move);

void write_page(json::Writer& out, const Page& page);

}  // namespace riffle::service
