#include "riffle/api/client.hpp"

#include <utility>

#include <fmt/core.h>

#include "riffle/base/limits.hpp"

namespace riffle::api {
namespace {

constexpr std::size_t unsent_bytes_per_connection = 256 * kibibyte;
constexpr std::size_t gathered_bytes = 32 * kibibyte;
constexpr std::size_t small_reply_bytes = 4 * kibibyte;
constexpr Duration pause_between_spaces = std::chrono::seconds{2};

/// A request that holds no more than this is never refused for it.
constexpr std::size_t small_request_bytes = 4 * kibibyte;

/// Only these fields of a request are logged: others may hold a token, a cursor or a report.
std::string subject_of(const Request* request) {
  if (request == nullptr) return {};
  std::string subject;
  for (const auto* field : {"coll", "node", "collectionName", "nodeId"}) {
    if (const auto value = request->arguments.find(field)) {
      subject += fmt::format(" {}={}", field, cite(value->text()));
    }
  }
  return subject;
}

}  // namespace

bool Outbox::has_room() const {
  return unsent_bytes() == 0 ||
         (unsent_bytes() < unsent_bytes_per_connection && budget_.has(budget_.capacity() / 4));
}

bool Outbox::can_afford(std::size_t bytes) const {
  return bytes <= small_reply_bytes || memory_.can_grow(bytes);
}

Error Outbox::full() {
  return Error{Code::overloaded,
               "the reply was dropped: too many are waiting for their clients to read them"}
      .at_limit("output_bytes");
}

void Outbox::send_ahead() {
  const auto now = Clock::now();
  if (sent_ahead_at_ && (now - *sent_ahead_at_ < pause_between_spaces || unsent_bytes() > 0))
    return;
  append(sent_ahead_at_ ? " " : "{");
  sent_ahead_at_ = now;
}

void Outbox::add(std::string line) {
  if (std::exchange(sent_ahead_at_, std::nullopt)) line.erase(0, 1);
  append(std::move(line));
}

void Outbox::append(std::string line) {
  memory_.resize(memory_.size() + line.size());
  if (!waiting_.empty() && waiting_.back().size() + line.size() <= gathered_bytes) {
    waiting_.back() += line;
  } else {
    waiting_.push_back(std::move(line));
  }
}

Client::Client(Service& service, const Transport& transport, std::string_view protocol)
    : service_(service),
      waiter_(engine().reactor, engine().workers, service.limits().queued_jobs),
      outbox_(service.output_memory),
      status_{++engine().counters.accepted_connections, protocol, transport, outbox_},
      sender_(engine().committer, status_.number, waiter_.event()),
      entry_(service.clients.insert(service.clients.end(), &status_)) {
  ++engine().counters.open_connections;
  forget_token();
}

Client::~Client() {
  --engine().counters.open_connections;
  service_.clients.erase(entry_);
}

void Client::authenticate(std::string_view token) {
  status_.grant = service_.tokens.grant_for(token);
  if (!is_guest()) return;
  if (++failed_attempts_ >= allowed_attempts) dismiss();
  service_.access_log.write(log::Level::warning,
                            fmt::format("unknown token from {}", status_.transport.address));
  throw Error{Code::unauthorized, "the token is not known", "token"};
}

std::size_t Client::request_bytes() const {
  const auto& limits = service_.limits();
  return is_guest() ? std::min(limits.guest_line_bytes, limits.line_bytes) : limits.line_bytes;
}

// No request counts for more than half the budget, so that even the largest is let in beside its
// own line, but only one of its kind at a time.
Budget::Permit Client::hold(std::size_t bytes) const {
  Budget::Permit memory{service_.input_memory};
  const auto counted = std::min(bytes, service_.input_memory.capacity() / 2);
  if (bytes > small_request_bytes && !memory.can_grow(counted)) {
    throw Error{Code::overloaded, "too many large requests are under way"}.at_limit("input_bytes");
  }
  memory.resize(counted);
  return memory;
}

// The wait has no deadline, because `read` borrows from the caller. It waits only for computing.
Task<> Client::read_off_reactor(json::Tree& tree, Request& request, std::function<void()> read) {
  // So that the connection counts as busy, and does not give way to a new one.
  status_.running = Activity{.answer = Answer::pipelined, .since = status_.last_request};
  const auto work = [&](JobContext& job) {
    // The parser then waits until the reactor has this request, so parsed ones cannot pile up.
    job.note_result(SIZE_MAX);
    std::exception_ptr failure;
    try {
      read();
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    // What no handler will read is freed here, since even that takes milliseconds.
    if (failure || !request.puts.empty()) {
      tree.drop_nested();
      request.arguments = Arguments{tree.root()};
    }
    return failure;
  };
  auto job = service_.parser.submit({.on_done = [this] { waiter_.event().notify(); }}, work);
  while (!job.is_ready()) co_await waiter_.event().wait();
  status_.running.reset();
  if (const auto failure = job.get()) std::rethrow_exception(failure);
}

Task<LabelsPtr> Client::labels_of(std::string collection, Duration age, Deadline deadline) {
  auto& store = engine().store;
  const auto oldest = Clock::now() - age;
  if (auto known = store.labels.known(collection, oldest)) co_return known;
  const auto read = [&store, oldest](store::Link& link, const store::CollectionPtr& found) {
    return store.labels.read(link, *found, oldest);
  };
  co_return co_await waiter_.run(Priority::quick, deadline, store.job_on(collection, read));
}

Budget::Permit Client::begin_stream() const {
  const bool is_http = status_.protocol == "http";
  auto& streams = is_http ? service_.http_streams : service_.line_streams;
  if (!streams.has(1)) {
    throw Error{Code::overloaded,
                fmt::format("{} scans and watches are under way, and the other connections are "
                            "kept for other requests",
                            streams.used())}
        .at_limit(is_http ? "http_connections" : "connections");
  }
  Budget::Permit place{streams};
  place.resize(1);
  return place;
}

void Client::check_reply_size(std::size_t bytes) const {
  service_.limits().check_reply_size(bytes);
  if (!outbox_.can_afford(bytes)) throw Outbox::full();
}

void Client::record(const Activity& request, std::optional<Code> failure, const Request* details) {
  const auto took = Clock::now() - request.since;
  ++status_.requests;
  engine().counters.record(request.op, took, failure);
  if (took < engine().settings.slow_request) return;
  if (request.op.empty() || request.answer == Answer::stream) return;
  service_.slow_log.write(
      log::Level::warning,
      fmt::format("slow request: op={}{} ms={} result={} client={}", request.op,
                  subject_of(details), std::chrono::floor<Duration>(took).count(),
                  failure ? name_of(*failure) : "ok", status_.transport.address));
}

}  // namespace riffle::api
