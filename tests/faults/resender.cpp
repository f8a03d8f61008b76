#include "faults/resender.hpp"

#include <system_error>

#include <boost/json/serialize.hpp>

namespace riffle::testing {

Json Resender::ask(const Object& request) {
  std::optional<Json> reply;
  eventually("a request is settled", [&] {
    reply = try_once(request);
    if (reply && (reply->at("ok") == true || reply->at("error").at("retry") == false)) return true;
    ++resends_;
    return false;
  });
  return *reply;
}

Json Resender::ok(const Object& request) {
  auto reply = ask(request);
  if (reply.at("ok") == true) return reply;
  throw std::runtime_error{serialize(request.at("op")) + " got " + serialize(reply)};
}

std::optional<Json> Resender::try_once(const Object& request) {
  try {
    if (!wire_) wire_.emplace(port_);
    wire_->send(serialize(request) + '\n');
    if (const auto line = wire_->read_line()) return parse(*line);
    wire_.reset();
  } catch (const std::system_error&) {
    wire_.reset();
  }
  return std::nullopt;
}

}  // namespace riffle::testing
