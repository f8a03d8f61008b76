#include "cli/import/loader.hpp"

#include <utility>

#include "cli/terminal.hpp"
#include "riffle/base/text.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t failures_on_a_terminal = 20;

bool satisfies(const CollectionShape& shape, const ShapeHint& wanted) {
  return wanted.layout.value_or(shape.layout) == shape.layout &&
         (!wanted.precision || (wanted.precision == "ms") == shape.keeps_milliseconds);
}

constexpr std::size_t usual_chunk_rows = 1'000;
constexpr std::size_t chunk_bytes = 512 * kibibyte;
constexpr std::size_t chunks_in_flight = 6;

}  // namespace

Failures::Failures(const std::optional<std::string>& rejects_path,
                   const std::optional<std::string>& encoding, std::string heading)
    : heading_(std::move(heading)) {
  if (rejects_path) rejects_ = File::create(*rejects_path);
  if (encoding) encoder_.emplace("UTF-8", *encoding);
}

void Failures::add(std::size_t line, std::string_view cause, std::string_view text) {
  ++count_;
  if (count_ <= failures_on_a_terminal || !error_is_terminal()) {
    note("line {}: {}", line, cause);
  } else if (count_ == failures_on_a_terminal + 1) {
    note("more rows failed; to list them all, send standard error to a file");
  }
  if (rejects_) keep(text);
}

void Failures::keep(std::string_view text) {
  auto lines = std::exchange(heading_, {}).append(text);
  if (!text.ends_with('\n') && !text.ends_with('\r')) lines += '\n';
  if (encoder_) encoder_->append(lines, std::exchange(lines, {}));
  rejects_->write(lines);
}

CollectionShape prepare_collection(Remote& remote, const std::string& collection,
                                   const ShapeHint& asked, const ShapeHint& needed) {
  const auto existing = shape_of(remote, collection);
  const bool was_asked = asked.layout || asked.precision;
  const auto& wanted = was_asked || existing ? asked : needed;
  // Not defined again if it need not be, because that takes an admin's token.
  if (existing && satisfies(*existing, wanted)) return *existing;
  if (!wanted.layout && !wanted.precision) return {};

  client::Request define{"define", {.collection = collection}};
  if (wanted.layout) define.set("layout", *wanted.layout);
  if (wanted.precision) define.set("precision", *wanted.precision);
  if (wanted.layout == "oid" && needed.layout != "oid") define.set("node_field", "nodeId");
  remote.call(define);
  if (!was_asked) {
    note("created {} with {}, as the rows call for", cite(collection),
         wanted.layout ? "--layout " + *wanted.layout : "--precision " + *wanted.precision);
  }
  return shape_of(remote, collection).value_or(CollectionShape{});
}

Loader::Loader(Remote& remote, client::PutOptions options, bool keeps_milliseconds,
               Failures& failures)
    : remote_(remote),
      options_(std::move(options)),
      keeps_milliseconds_(keeps_milliseconds),
      chunk_rows_(std::min(usual_chunk_rows, defaults_of(remote).batch_reports)),
      failures_(failures) {}

void Loader::add(Source& source) {
  auto failure = pack(source);
  if (failures_.keeps_text()) open_.text += source.text();
  open_.entries.push_back({source.line(), open_.text.size(), parsed_.time, std::move(failure)});
  const auto bytes = std::max(batch_.bytes(), open_.text.size());
  if (bytes > 2 * chunk_bytes) {
    flush();
  } else if (open_.entries.size() >= chunk_rows_ || bytes >= chunk_bytes) {
    send();
  }
}

void Loader::flush() {
  send();
  while (!sent_.empty()) settle_oldest();
}

std::optional<std::string> Loader::pack(Source& source) {
  try {
    source.read(parsed_);
  } catch (const Error& error) {
    return cause_of_failure(source, error);
  }
  // On its own, so that if it is too much for one request it fails no other row.
  if (parsed_.data.size() + parsed_.node.size() >= chunk_bytes) send();
  try {
    const auto key = parsed_.arrival_id ? parsed_.arrival_id->to_key() : "";
    batch_.add({parsed_.node, parsed_.time.instant, parsed_.data, parsed_.received, key});
  } catch (const client::Error& error) {
    return cause_of_failure(source, error);
  }
  return std::nullopt;
}

void Loader::send() {
  if (batch_.size() > 0) open_.result = remote_.put(std::exchange(batch_, {}), options_);
  sent_.push_back(std::exchange(open_, {}));
  if (sent_.size() > chunks_in_flight) settle_oldest();
}

void Loader::settle_oldest() {
  auto chunk = std::move(sent_.front());
  sent_.pop_front();
  const auto result = result_of(chunk);
  counts_.stored += result.stored;
  counts_.unchanged += result.unchanged;
  counts_.updated += result.updated;
  auto refusal = result.failed.begin();
  std::size_t index = 0;
  std::size_t text_start = 0;
  for (auto& entry : chunk.entries) {
    if (!entry.failure && refusal != result.failed.end() && refusal->index == index++) {
      entry.failure = cause_of(refusal++->error);
    }
    const auto text = std::string_view{chunk.text}.substr(text_start, entry.text_end - text_start);
    text_start = entry.text_end;
    if (entry.failure) {
      failures_.add(entry.line, *entry.failure, text);
      ++counts_.failed;
    } else {
      counts_.add_time(entry.time, keeps_milliseconds_);
    }
  }
}

client::PutResult Loader::result_of(Chunk& chunk) try {
  if (!chunk.result.valid()) return {};
  auto result = chunk.result.get();
  std::ranges::sort(result.failed, {}, &client::PutResult::Failure::index);
  // An outage that outlasted the retries is no fault of a row.
  for (const auto& failure : result.failed) {
    if (failure.error.retry()) throw client::Error{failure.error};
  }
  return result;
} catch (const client::Error& error) {
  const auto rows =
      std::ranges::count_if(chunk.entries, [](auto& entry) { return !entry.failure; });
  if (error.code() != client::Code::too_large || rows > 1) throw;
  return {.failed = {{0, error}}};
}

std::string Loader::cause_of(const client::Error& error) {
  if (error.code() != client::Code::conflict) return error.what();
  ++counts_.conflicts;
  return "conflict: other data is stored for this node and time";
}

}  // namespace riffle::cli
