#pragma once

#include <memory>

#include "riffle/api/responder.hpp"
#include "riffle/model/node_page.hpp"
#include "riffle/model/page.hpp"

namespace riffle::api {

// What `page`, `scan` and the cursor ops have in common.

std::size_t read_limit(const Request& request, std::size_t usual = 1000);
std::shared_ptr<const Walk> read_walk(const Request& request);
/// From `limit`, and `after` or `before`.
Move read_move(const Request& request);

Task<Page> fetch_page(Client& client, const Request& request,
                      const std::shared_ptr<const Walk>& walk, Move move, store::RowFormat format);

void add_page(ReadReply& reply, Page page);

/// One line of an answer of many. All but the last have `"more":true`. Throws if the client's
/// token has been revoked since the first.
ReadReply begin_stream_line(const Client& client, const Request& request, bool has_more);

// For the pages of nodes that `nodes` and `latest` give.

/// From `limit` and `after`.
NodePageRequest read_node_page(const Request& request);
void add_node_page_end(ReadReply& reply, const NodePageEnd& end);

}  // namespace riffle::api
