#pragma once

#include <memory>

#include "riffle/api/client/client.hpp"
#include "riffle/model/page.hpp"
#include "riffle/store/read/node_pages.hpp"

// What `page`, `scan` and the cursor ops have in common.
namespace riffle::api {

inline constexpr Names<Order, 2> order_names{{"asc", "desc"}};

std::size_t read_limit(const Request& request, std::size_t usual = 1000);
std::shared_ptr<const Walk> read_walk(const Request& request);
/// From `limit`, and `after` or `before`.
Move read_move(const Request& request);

Task<Page> fetch_page(Client& client, const Request& request,
                      const std::shared_ptr<const Walk>& walk, Move move);

void write_page(json::Writer& out, const Page& page);

// For the pages of nodes that `nodes` and `latest` give.

/// From `limit` and `after`.
store::NodeRange read_node_range(const Request& request, std::string prefix);
void write_node_page_end(json::Writer& out, const store::NodePageEnd& end);

}  // namespace riffle::api
