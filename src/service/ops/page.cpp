#include "riffle/service/handlers.hpp"
#include "riffle/service/paging.hpp"

namespace riffle::service {

Task<> handlers::page(Call& call) {
  const auto page = co_await fetch_page(call, read_walk(call), read_move(call));
  call.reply([&](json::Writer& out) { write_page(out, page); });
}

// Each page is fetched while the one before it is still being sent.
Task<> handlers::scan(Call& call) {
  const auto walk = read_walk(call);
  auto move = read_move(call);
  while (true) {
    {
      const auto page = co_await fetch_page(call, walk, move);
      call.reply([&](json::Writer& out) {
        if (page.has_next) out.member("more", true);
        write_page(out, page);
      });
      if (!page.has_next) co_return;
      move.start = Past{*page.last};
    }
    co_await call.next_line();
  }
}

}  // namespace riffle::service
