#include "riffle/api/ops/put.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "api/arguments/selection.hpp"
#include "riffle/api/op.hpp"
#include "riffle/api/reply.hpp"
#include "riffle/codec/to_bson.hpp"

namespace riffle::api {
namespace {

constexpr Names<OnConflict, 3> on_conflict_names{{"reject", "replace", "merge"}};

Report read_report(const Arguments& source, const Request& request, std::size_t index) {
  const auto node = source.find("node");
  auto report =
      arriving_report(request, index, node ? read_node(*node, "node") : "", source.find("time"));
  report.data =
      codec::data_to_bson(required(source.object("data"), "data"), request.limits).release();
  return report;
}

/// An item of `reports` may be a row as any op returns it. It keeps the arrival id in its key, or a
/// copy would make one report of equal rows.
Report read_listed_report(json::Value item, const Request& request, std::size_t index,
                          bool keep_received) {
  if (!item.is(json::Kind::object)) throw bad_field("reports", "must hold objects");
  const Arguments source{item};
  source.allow_only({"node time data key received change"});
  auto report = read_report(source, request, index);
  if (const auto key = source.find("key"); key && key->is(json::Kind::string)) {
    if (const auto kept = ArrivalId::in_key(key->text())) report.arrival_id = kept;
  }
  if (keep_received) {
    report.received =
        source.time("received", request.times, TimeUse::bound).value_or(report.received);
  }
  return report;
}

void read_batch(engine::Put& put, json::Value reports, const Request& request) {
  for (const auto* field : {"node", "time", "data"}) {
    if (request.arguments.find(field)) throw bad_field(field, "cannot be given with reports");
  }
  const bool keep_received = request.arguments.flag("keep_received");
  put.items.reserve(reports.size());
  std::size_t index = 0;
  for (const auto item : reports) {
    put.add(index, [&] { return read_listed_report(item, request, index, keep_received); });
    ++index;
  }
}

using engine::Put;

constexpr Names<Status, 3> status_names{{"stored", "unchanged", "updated"}};

std::size_t bytes_of_failures(const Puts& puts) {
  std::size_t bytes = 0;
  for (const auto& put : puts) {
    for (const auto& [index, error] : put->failures) {
      bytes += sizeof(Put::Failure) + std::strlen(error.what()) + error.field().size();
    }
  }
  return bytes;
}

void write_batch_outcome(json::Writer& out, const Put& put) {
  write_batch_reply(out, put.failures, put.failures.size() + put.receipts.size(), "reports", [&] {
    for (const auto status : {Status::stored, Status::unchanged, Status::updated})
      out.member(status_names[status], std::ranges::count(put.receipts, status, &Receipt::status));
  });
}

}  // namespace

void write_batch_reply(json::Writer& out, std::span<const Put::Failure> failures, std::size_t total,
                       std::string_view items, const std::function<void()>& write_counts) {
  out.member("ok", failures.empty());
  if (!failures.empty()) {
    const auto message = fmt::format("{} of {} {} failed; the first: {}", failures.size(), total,
                                     items, failures.front().error.what());
    write_error(out, {Code::partial, message},
                std::ranges::any_of(failures, &Error::retry, &Put::Failure::error));
  }
  write_counts();
  out.key("failed").array([&] {
    for (const auto& failure : failures) {
      out.object([&] {
        write_error(out.member("index", failure.index), failure.error, failure.error.retry());
      });
    }
  });
}

std::shared_ptr<engine::Put> begin_put(const Request& request) {
  auto put = std::make_shared<engine::Put>();
  put->collection = request.collection;
  put->on_conflict =
      request.arguments.choice("on_conflict", on_conflict_names).value_or(OnConflict::reject);
  return put;
}

Report arriving_report(const Request& request, std::size_t index, std::string node,
                       std::optional<json::Value> time) {
  const auto now = request.times.now;
  Report report{.node = std::move(node),
                .time = time ? read_time(*time, "time", request.times, TimeUse::report) : now,
                .received = now};
  if (!time || goes_by_now(time->text())) {
    report.arrival_id = request.first_arrival;
    report.arrival_id->number += index;
  }
  return report;
}

void check_batch_has_room(std::size_t reports, const Limits& limits) {
  if (reports < limits.batch_reports) return;
  throw Error{Code::too_large,
              fmt::format("the body has over {} reports, so none was stored; send fewer at a time",
                          limits.batch_reports)}
      .at_limit("batch_reports");
}

Task<> answer_put(Client& client, const Request& request, Responder& responder, bool is_batch) {
  PendingPut pending{client, request, responder.id(), is_batch};
  if (responder.defer(pending)) co_return;
  co_await pending.wait();
  responder.send(pending.finish());
}

Task<> handlers::put(Client& client, const Request& request, Responder& responder) {
  return answer_put(client, request, responder, request.arguments.find("reports").has_value());
}

Puts handlers::read_put(const Request& request, std::string_view /*payload*/) {
  const auto& arguments = request.arguments;
  if (arguments.is_null("node")) throw bad_field("node", "cannot be null");
  auto put = begin_put(request);
  const auto reports = arguments.list("reports", request.limits.batch_reports, "batch_reports");
  if (reports) {
    read_batch(*put, *reports, request);
  } else {
    put->items.push_back({0, read_report(arguments, request, 0)});
  }

  return {std::move(put)};
}

PendingPut::PendingPut(Client& client, const Request& request, std::string_view id, bool is_batch)
    : client_(client),
      puts_(request.puts),
      deadline_(request.deadline),
      id_(id),
      is_batch_(is_batch),
      activity_(*client.status().running),
      memory_(client.hold(id_.size() + bytes_of_failures(puts_))),
      bytes_(memory_.size()) {
  client.sender().submit({puts_.data(), puts_.size()}, deadline_);
  for (const auto& put : puts_) bytes_ += put->memory ? put->memory->size() : 0;
}

// From the back, so that those which are held back do not take the places of those before them.
PendingPut::~PendingPut() {
  for (; !puts_.empty(); puts_.pop_back()) {
    if (puts_.back()) client_.sender().abandon(*puts_.back());
  }
}

bool PendingPut::is_due() const {
  return std::ranges::all_of(puts_, &Put::is_done) || Clock::now() >= deadline_;
}

Task<> PendingPut::wait() const {
  while (!is_due()) {
    if (!client_.awaits_puts()) throw Error{Code::timeout, "the client has gone"};
    co_await client_.waiter().event().wait(deadline_);
  }
}

const Puts& PendingPut::settle() {
  auto& counters = client_.engine().counters;
  for (const auto& put : puts_) {
    if (!put->is_done) {
      put->error = Error{Code::timeout,
                         "the put ran out of time, and may yet be stored; it is safe to send again "
                         "with the same time"};
    }
    if (put->error) counters.record_refusal(*put->error);
    for (const auto& failure : put->failures) counters.record_refusal(failure.error);
  }
  return puts_;
}

std::string PendingPut::finish() {
  settle();
  client_.record(activity_, failure_code());
  return reply_line(id_, [this](json::Writer& out) { write_outcome(out); });
}

std::optional<Code> PendingPut::cause() const {
  for (const auto& failure : puts_.front()->failures) {
    if (failure.error.retry()) return failure.error.code();
  }
  return failure_code();
}

std::optional<Code> PendingPut::failure_code() const {
  const auto& put = *puts_.front();
  if (put.error) return put.error->code();
  if (put.failures.empty()) return std::nullopt;
  return is_batch_ ? Code::partial : put.failures.front().error.code();
}

void PendingPut::write_outcome(json::Writer& out) const {
  const auto& put = *puts_.front();
  if (is_batch_ && !put.error) {
    write_batch_outcome(out, put);
  } else if (failure_code()) {
    const auto& cause = put.error ? *put.error : put.failures.front().error;
    write_error(out.member("ok", false), cause, cause.retry());
  } else {
    const auto& receipt = put.receipts.front();
    out.member("ok", true).member("key", receipt.key);
    out.member("status", status_names[receipt.status]);
  }
}

}  // namespace riffle::api
