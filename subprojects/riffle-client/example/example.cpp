// Stores three reports and reads them back. Usage: riffle-example [PORT]

#include <iostream>
#include <string>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <riffle/client/client.hpp>
#include <riffle/client/walk.hpp>

namespace asio = boost::asio;
using namespace riffle::client;
using namespace std::chrono_literals;

asio::awaitable<void> store_and_read(Settings settings) {
  Client client{co_await asio::this_coro::executor, std::move(settings)};

  const Time start{1610525904s};
  Batch batch;
  batch.add({.node = "boiler", .time = start, .data = R"({"temp":61.5})"});
  batch.add({.node = "boiler", .time = start + 1min, .data = R"({"temp":62})"});
  batch.add({.node = "boiler", .time = start + 2min, .data = R"({"temp":63.25})"});
  const auto result = co_await client.put(batch, {.collection = "example"});
  std::cout << result.stored << " stored, " << result.failed.size() << " failed\n";

  Walk walk{client, {.collection = "example", .nodes = {{"boiler"}}, .limit = 2}};
  while (const auto page = co_await walk.next()) {
    for (const auto& row : page->rows()) {
      std::cout << row.key() << ' ' << row.data()["temp"].text() << '\n';
    }
  }
}

int main(int argc, char** argv) try {
  Settings settings;
  if (argc > 1) settings.port = static_cast<std::uint16_t>(std::stoi(argv[1]));
  asio::io_context context;
  asio::co_spawn(context, store_and_read(settings), [](const std::exception_ptr& failure) {
    if (failure) std::rethrow_exception(failure);
  });
  context.run();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
