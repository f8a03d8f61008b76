#include "riffle/api/http/spring/read.hpp"

#include <fmt/core.h>

#include "riffle/api/http/spring/envelope.hpp"
#include "riffle/store/mongo/link.hpp"

namespace riffle::api::http {
namespace {

void check_keyed_by_second(const store::Collection& collection) {
  const auto& shape = collection.layout->shape();
  if (shape.layout == LayoutKind::key && shape.precision == Precision::s) return;
  throw Error{Code::layout_mismatch,
              fmt::format("these routes read only the layout key with precision s, and {} has {}",
                          cite(collection.name()), shape.describe())};
}

}  // namespace

Task<> answer_with(Client& client, const Request& request, Responder& responder,
                   SpringRead spring) {
  client.authorize(Role::read, spring.collection);
  const auto work = [read = std::move(spring.read)](auto& link, auto& collection) {
    check_keyed_by_second(*collection);
    return success_body(read(link, *collection));
  };
  try {
    responder.send(co_await client.waiter().run(
        spring.priority, request.deadline, client.engine().store.job_on(spring.collection, work)));
  } catch (const Error& error) {
    if (error.code() != Code::no_collection) throw;
    responder.send(success_body(spring.if_unknown));
  }
}

}  // namespace riffle::api::http
