#include "riffle/cli/import/loader.hpp"

#include <algorithm>
#include <utility>

#include "riffle/cli/catalog.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t usual_parcel_rows = 1'000;
constexpr std::size_t parcel_bytes = 512 * kibibyte;
constexpr std::size_t parcels_in_flight = 6;

}  // namespace

Loader::Loader(Remote& remote, client::PutOptions options, bool keeps_milliseconds,
               Failures& failures)
    : remote_(remote),
      options_(std::move(options)),
      keeps_milliseconds_(keeps_milliseconds),
      parcel_rows_(std::min(usual_parcel_rows, defaults_of(remote).batch_reports)),
      failures_(failures) {}

void Loader::add(Source& source) {
  auto failure = pack(source);
  if (failures_.keeps_text()) open_.text += source.text();
  open_.entries.push_back({source.line(), open_.text.size(), reading_.time, std::move(failure)});
  const auto bytes = std::max(batch_.bytes(), open_.text.size());
  if (bytes > 2 * parcel_bytes) {
    flush();
  } else if (open_.entries.size() >= parcel_rows_ || bytes >= parcel_bytes) {
    send();
  }
}

void Loader::flush() {
  send();
  while (!sent_.empty()) settle_oldest();
}

std::optional<std::string> Loader::pack(Source& source) {
  try {
    source.read(reading_);
  } catch (const Error& error) {
    return cause_of_failure(source, error);
  }
  // On its own, so that if it is too much for one request it fails no other row.
  if (reading_.data.size() + reading_.node.size() >= parcel_bytes) send();
  try {
    const auto key = reading_.arrival_id ? reading_.arrival_id->to_key() : "";
    batch_.add({reading_.node, reading_.time.instant, reading_.data, reading_.received, key});
  } catch (const client::Error& error) {
    return cause_of_failure(source, error);
  }
  return std::nullopt;
}

void Loader::send() {
  if (batch_.size() > 0) open_.result = remote_.put(std::exchange(batch_, {}), options_);
  sent_.push_back(std::exchange(open_, {}));
  if (sent_.size() > parcels_in_flight) settle_oldest();
}

void Loader::settle_oldest() {
  auto parcel = std::move(sent_.front());
  sent_.pop_front();
  const auto result = result_of(parcel);
  tally_.stored += result.stored;
  tally_.unchanged += result.unchanged;
  tally_.updated += result.updated;
  auto refusal = result.failed.begin();
  std::size_t index = 0;
  std::size_t text_start = 0;
  for (auto& entry : parcel.entries) {
    if (!entry.failure && refusal != result.failed.end() && refusal->index == index++) {
      entry.failure = cause_of(refusal++->error);
    }
    const auto text = std::string_view{parcel.text}.substr(text_start, entry.text_end - text_start);
    text_start = entry.text_end;
    if (entry.failure) {
      failures_.add(entry.line, *entry.failure, text);
      ++tally_.failed;
    } else {
      tally_.add_time(entry.time, keeps_milliseconds_);
    }
  }
}

client::PutResult Loader::result_of(Parcel& parcel) try {
  if (!parcel.result.valid()) return {};
  auto result = parcel.result.get();
  std::ranges::sort(result.failed, {}, &client::PutResult::Failure::index);
  // An outage that outlasted the retries is no fault of a row.
  for (const auto& failure : result.failed) {
    if (failure.error.retry()) throw client::Error{failure.error};
  }
  return result;
} catch (const client::Error& error) {
  const auto rows =
      std::ranges::count_if(parcel.entries, [](auto& entry) { return !entry.failure; });
  if (error.code() != client::Code::too_large || rows > 1) throw;
  return {.failed = {{0, error}}};
}

std::string Loader::cause_of(const client::Error& error) {
  if (error.code() != client::Code::conflict) return error.what();
  ++tally_.conflicts;
  return "conflict: other data is stored for this node and time";
}

}  // namespace riffle::cli
