#include "riffle/api/pending_put.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "riffle/api/reply.hpp"

namespace riffle::api {
namespace {

using engine::Put;

constexpr Names<Status, 3> status_names{{"stored", "unchanged", "updated"}};

std::size_t bytes_of_failures(const std::vector<Put::Failure>& failures) {
  std::size_t bytes = 0;
  for (const auto& [index, error] : failures) {
    bytes += sizeof(Put::Failure) + std::strlen(error.what()) + error.field().size();
  }
  return bytes;
}

void write_batch_outcome(json::Writer& out, const Put& put) {
  const auto& failures = put.failures;
  out.member("ok", failures.empty());
  if (!failures.empty()) {
    const auto message =
        fmt::format("{} of {} reports failed; the first: {}", failures.size(),
                    failures.size() + put.receipts.size(), failures.front().error.what());
    write_error(out, {Code::partial, message},
                std::ranges::any_of(failures, &Error::retry, &Put::Failure::error));
  }
  for (const auto status : {Status::stored, Status::unchanged, Status::updated}) {
    out.member(status_names[status], std::ranges::count(put.receipts, status, &Receipt::status));
  }
  out.key("failed").array([&] {
    for (const auto& failure : failures) {
      out.object([&] {
        write_error(out.member("index", failure.index), failure.error, failure.error.retry());
      });
    }
  });
}

}  // namespace

PendingPut::PendingPut(Client& client, const Request& request, const std::string& collection,
                       std::string_view id, std::shared_ptr<Put> put, bool is_batch)
    : put_(std::move(put)),
      id_(id),
      is_batch_(is_batch),
      activity_(*client.status().running),
      memory_(client.hold(id_.size() + bytes_of_failures(put_->failures))),
      bytes_(put_->bytes() + memory_.size()) {
  put_->source = client.status().number * Put::lanes + put_->lane;
  put_->deadline = request.deadline;
  put_->on_done = [&event = client.waiter().event()] { event.notify(); };
  put_->is_done = put_->items.empty();
  if (!put_->is_done) client.engine().committer.submit(collection, put_);
}

PendingPut::~PendingPut() {
  if (put_) put_->on_done = nullptr;
}

Task<> PendingPut::wait(Client& client) const {
  while (!is_due()) co_await client.waiter().wait(Deadline::max(), deadline());
}

const Put& PendingPut::settle(Client& client) {
  if (!put_->is_done) {
    put_->error = Error{Code::timeout,
                        "the put ran out of time, and may yet be stored; it is safe to send again "
                        "with the same time"};
  }
  for (const auto& failure : put_->failures) client.engine().counters.record_refusal(failure.error);
  return *put_;
}

std::string PendingPut::finish(Client& client) {
  settle(client);
  client.record(activity_, failure_code());
  return reply_line(id_, [this](json::Writer& out) { write_outcome(out); });
}

std::optional<Code> PendingPut::cause() const {
  for (const auto& failure : put_->failures) {
    if (failure.error.retry()) return failure.error.code();
  }
  return failure_code();
}

std::optional<Code> PendingPut::failure_code() const {
  if (put_->error) return put_->error->code();
  if (put_->failures.empty()) return std::nullopt;
  return is_batch_ ? Code::partial : put_->failures.front().error.code();
}

void PendingPut::write_outcome(json::Writer& out) const {
  if (is_batch_ && !put_->error) {
    write_batch_outcome(out, *put_);
  } else if (failure_code()) {
    const auto& cause = put_->error ? *put_->error : put_->failures.front().error;
    write_error(out.member("ok", false), cause, cause.retry());
  } else {
    const auto& receipt = put_->receipts.front();
    out.member("ok", true).member("key", receipt.key);
    out.member("status", status_names[receipt.status]);
  }
}

}  // namespace riffle::api
