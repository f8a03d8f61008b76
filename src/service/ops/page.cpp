#include "riffle/service/handlers.hpp"
#include "riffle/service/paging.hpp"

namespace riffle::service {

Task<> handlers::page(Call& call) {
  const auto page = co_await fetch_page(call, read_walk(call), read_move(call));
  call.reply([&](json::Writer& out) { write_page(out, page); });
}

Task<> handlers::scan(Call& call) {
  auto& waiter = call.session.waiter();
  const auto reader = call.service.read_ahead.reader_for(read_walk(call));
  for (std::optional move = read_move(call); move;) {
    {
      auto early = co_await reader->take(*move, waiter, call.deadline);
      const auto page =
          early ? std::move(early->page) : co_await reader->read(*move, waiter, call.deadline);
      move = onward(*move, page);
      call.reply([&](json::Writer& out) {
        if (move) out.member("more", true);
        write_page(out, page);
      });
    }
    if (move) co_await call.next_line();
  }
}

}  // namespace riffle::service
