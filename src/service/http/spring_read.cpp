#include "riffle/service/http/spring_read.hpp"

#include <fmt/core.h>

#include "riffle/store/mongo/link.hpp"

namespace riffle::service::http {
namespace {

constexpr Duration spring_timeout = std::chrono::seconds{30};

void check_keyed_by_second(const store::Collection& collection) {
  const auto& shape = collection.layout->shape();
  if (shape.layout == LayoutKind::key && shape.precision == Precision::s) return;
  throw Error{Code::layout_mismatch,
              fmt::format("these routes read only the layout key with precision s, and {} has {}",
                          cite(collection.name()), shape.describe())};
}

std::string spring_data(store::Link& link, const SpringRead& request) {
  try {
    return link.database().catalog().with(link, request.collection, store::Use::read,
                                          [&](const auto& found) {
                                            check_keyed_by_second(*found);
                                            return request.read(link, *found);
                                          });
  } catch (const Error& error) {
    if (error.code() != Code::no_collection) throw;
    return request.if_unknown;
  }
}

}  // namespace

Task<Response> answer_with(Client& client, SpringRead request) {
  client.authorize(Role::read, request.collection);
  const auto priority = request.priority;
  return client.waiter().run(priority, Clock::now() + spring_timeout,
                             [request = std::move(request)](store::Link& link) {
                               return success(spring_data(link, request));
                             });
}

}  // namespace riffle::service::http
