#include "riffle/service/put.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "riffle/model/names.hpp"
#include "riffle/service/reply.hpp"

namespace riffle::service {
namespace {

constexpr Names<Status, 3> status_names{{"stored", "unchanged", "updated"}};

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

std::size_t Put::bytes() const {
  auto bytes = sizeof(Put) + failures.size() * sizeof(Failure);
  // Each is held a second time, as its document, while it is committed.
  for (const auto& item : items) {
    bytes += 2 * (sizeof(Item) + item.report.node.size() + item.report.data.size());
  }
  return bytes;
}

Instant Put::earliest_effect() const {
  // An update can take the next page's only row out of a selection.
  auto earliest = on_conflict == OnConflict::reject ? Instant::max() : first_time;
  for (const auto& item : items) earliest = std::min(earliest, item.report.time);
  return earliest;
}

std::optional<Code> Put::failure_code() const {
  if (error) return error->code();
  if (failures.empty()) return std::nullopt;
  return is_batch ? Code::partial : failures.front().error.code();
}

void Put::write_outcome(json::Writer& out) const {
  if (is_batch && !error) {
    write_batch_outcome(out, *this);
  } else if (failure_code()) {
    const auto& cause = error ? *error : failures.front().error;
    write_error(out.member("ok", false), cause, cause.retry());
  } else {
    const auto& receipt = receipts.front();
    out.member("ok", true)
        .member("key", receipt.key)
        .member("status", status_names[receipt.status]);
  }
}

}  // namespace riffle::service
