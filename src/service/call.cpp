#include "riffle/service/call.hpp"

#include <cstring>

#include "riffle/base/duration.hpp"
#include "riffle/model/definition.hpp"
#include "riffle/service/op.hpp"

namespace riffle::service {
namespace {

constexpr Duration usual_timeout = std::chrono::seconds{30};
constexpr Duration longest_timeout = std::chrono::weeks{1};

std::string read_collection(const Arguments& arguments, const Settings& settings) {
  const auto name = arguments.text("coll");
  if (!name) return settings.collection;
  check_collection_name(*name, "coll");
  return std::string{*name};
}

Zone read_zone(const Arguments& arguments, const Settings& settings) {
  const auto name = arguments.text("tz");
  return name ? Zone::named(*name, "tz") : settings.zone;
}

Duration read_timeout(const Arguments& arguments) {
  const auto text = arguments.text("timeout");
  const auto timeout = text ? parse_duration(*text, "timeout") : usual_timeout;
  if (timeout == Duration{0} || timeout > longest_timeout) {
    throw bad_field("timeout", "must be from 1ms to 1w");
  }
  return timeout;
}

std::size_t bytes_of_failures(const std::vector<Put::Failure>& failures) {
  std::size_t bytes = 0;
  for (const auto& [index, error] : failures) {
    bytes += sizeof(Put::Failure) + std::strlen(error.what()) + error.field().size();
  }
  return bytes;
}

}  // namespace

Call::Call(Session& client, const Op& op, json::Value request, std::string id)
    : service(client.service()),
      session(client),
      arguments(request),
      collection(read_collection(arguments, service.settings)),
      times{read_zone(arguments, service.settings), wall_time()},
      timeout(read_timeout(arguments)),
      deadline(Clock::now() + timeout),
      op_(op),
      id_(std::move(id)) {
  authorize();
}

void Call::authorize() const {
  op_.uses_coll ? session.authorize(op_.needs, collection) : session.authorize(op_.needs);
}

void Call::send(std::string line) {
  // The token may have been revoked since the first line.
  if (op_.streams) authorize();
  session.check_reply_size(line.size());
  session.send(std::move(line));
}

void Call::submit(std::shared_ptr<Put> put) {
  put->source = session.number();
  put->deadline = deadline;
  put->waiter = &session.waiter().event();
  put->is_done = put->items.empty();
  auto memory = session.hold(id_.size() + bytes_of_failures(put->failures));
  if (!put->is_done) service.batcher.submit(collection, put);
  const auto bytes = put->bytes() + memory.size();
  session.put_bytes_ += bytes;
  session.puts_.push_back({std::move(put), id_, deadline - timeout, bytes, std::move(memory)});
}

Task<> Call::next_line() {
  auto& waiter = session.waiter();
  while (!session.outbox().has_room() || waiter.is_gone()) co_await waiter.wait(Deadline::max());
  deadline = Clock::now() + timeout;
}

bool Call::is_interrupted() const { return service.is_stopping || session.peer_.has_request(); }

}  // namespace riffle::service
