#include "riffle/api/ops/handlers.hpp"
#include "riffle/api/ops/paging.hpp"
#include "riffle/api/ops/reply_stream.hpp"

namespace riffle::api {

Task<> handlers::page(Client& client, const Request& request, Responder& responder) {
  const auto walk = read_walk(request);
  const auto page = co_await fetch_page(client, request, walk, read_move(request));
  responder.reply([&](json::Writer& out) { write_page(out, page); });
}

Task<> handlers::scan(Client& client, const Request& request, Responder& responder) {
  auto& waiter = client.waiter();
  auto reader = client.engine().read_ahead.reader_for(read_walk(request));
  for (std::optional move = read_move(request); move;) {
    while (!client.outbox().has_room() || waiter.is_gone()) co_await waiter.wait(Deadline::max());
    // Each line has the whole timeout.
    const auto read = co_await reader.read(*move, store::RowStream::everything.rows, std::nullopt,
                                           waiter, Clock::now() + request.timeout);
    const auto& page = read.page;
    move = onward(*move, page);
    reply_in_stream(client, request, responder, move.has_value(),
                    [&](json::Writer& out) { write_page(out, page); });
  }
}

}  // namespace riffle::api
