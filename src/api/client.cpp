#include "riffle/api/client.hpp"

#include <utility>

#include <boost/scope/scope_fail.hpp>
#include <fmt/core.h>

#include "riffle/base/limits.hpp"

namespace riffle::api {
namespace {

/// A request that holds no more than this is never refused for it.
constexpr std::size_t small_request_bytes = 4 * kibibyte;

// No request counts for more than half the budget, so that even the largest is let in beside its
// own line, but only one of its kind at a time.
void count_input(Budget::Permit& memory, std::size_t bytes) {
  const auto counted = std::min(bytes, memory.budget().capacity() / 2);
  if (bytes > small_request_bytes && !memory.can_grow(counted)) {
    throw Error{Code::overloaded, "too many large requests are under way"}.at_limit("input_bytes");
  }
  memory.resize(counted);
}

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

Client::Client(Service& service, const Transport& transport, std::string_view protocol)
    : service_(service),
      waiter_(engine().reactor, engine().workers),
      input_(service.input_memory, 0, [this] { return close_if_stalled("input_bytes"); }),
      output_(service.output_memory, 0, [this] { return close_if_stalled("output_bytes"); }),
      outbox_(output_),
      status_{++engine().counters.accepted_connections, protocol, transport, outbox_},
      sender_(engine().committer, status_.number, waiter_.event()),
      entry_(service.clients.insert(service.clients.end(), this)) {
  ++engine().counters.open_connections;
  forget_token();
}

Client::~Client() {
  --engine().counters.open_connections;
  service_.clients.erase(entry_);
}

void Client::take_grant(std::shared_ptr<const Grant> grant) {
  status_.grant = std::move(grant);
  const auto holder = status_.grant->holder;
  waiter_.hand_to(holder);
  input_.hand_to(holder);
  output_.hand_to(holder);
  if (is_guest()) leave_quota();
}

void Client::forget_token() { take_grant(service_.tokens.grant_for_digest({})); }

void Client::authenticate(std::string_view token) {
  forget_token();
  auto found = service_.tokens.grant_for(token);
  if (found->role == Role::guest) {
    if (++failed_attempts_ >= allowed_attempts) dismiss();
    service_.access_log.write(log::Level::warning,
                              fmt::format("unknown token from {}", status_.transport.address));
    throw Error{Code::unauthorized, "the token is not known", "token"};
  }
  {
    const boost::scope::scope_fail leave{[this] { dismiss(); }};
    counted_ = service_.quotas.count_connection(*found);
  }
  take_grant(std::move(found));
  if (turned_away && claim_place && claim_place()) turned_away.reset();
}

void Client::check_has_place() {
  if (!turned_away) return;
  dismiss();
  throw Error{*turned_away};
}

/// One that is not waiting for its peer will soon give its memory back anyway.
bool Client::close_if_stalled(const char* limit) {
  if (!status_.transport.stalled_since()) return false;
  const Error reason{Code::overloaded,
                     fmt::format("closing {}, which was slow while its token, of line {}, held the "
                                 "most of {}",
                                 status_.transport.address, grant().line, limit)};
  service_.access_log.write(log::Level::warning, reason.what());
  engine().counters.record_refusal(Error{reason}.at_limit(limit));
  close_connection();
  return true;
}

std::size_t Client::request_bytes() const {
  const auto& limits = service_.limits();
  return is_guest() ? std::min(limits.guest_line_bytes, limits.line_bytes) : limits.line_bytes;
}

Budget::Permit Client::hold(std::size_t bytes) const {
  Budget::Permit memory{service_.input_memory, waiter_.holder()};
  count_input(memory, bytes);
  return memory;
}

void Client::hold_input(std::size_t bytes) {
  input_.resize(0);
  count_input(input_, bytes);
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
  auto job = service_.parser.submit(
      {.on_done = [this] { waiter_.event().notify(); }, .holder = waiter_.holder()}, work);
  while (!job.is_ready()) co_await waiter_.event().wait();
  status_.running.reset();
  if (const auto failure = job.get()) std::rethrow_exception(failure);
}

Task<ScopeAndLabels> Client::scope_and_labels(std::string collection, bool needs_labels,
                                              Duration age, Deadline deadline) {
  grant().authorize(Role::read, collection);
  if (!needs_labels && !grant().scope) co_return ScopeAndLabels{};
  auto& store = engine().store;
  const auto oldest = Clock::now() - age;
  auto labels = store.labels.known(collection, oldest);
  if (!labels) {
    const auto read = [&store, oldest](store::Link& link, const store::CollectionPtr& found) {
      return store.labels.read(link, *found, oldest);
    };
    labels = co_await waiter_.run(Priority::quick, deadline, store.job_on(collection, read));
    // The tokens may have been replaced meanwhile.
    grant().authorize(Role::read, collection);
  }
  co_return ScopeAndLabels{grant().scope, std::move(labels)};
}

std::unique_ptr<runtime::Place> Client::begin_stream() {
  const bool is_http = status_.protocol == "http";
  auto& streams = is_http ? service_.http_streams : service_.line_streams;
  return std::make_unique<runtime::Place>(streams, waiter_, [is_http, most = streams.capacity()] {
    return Error{Code::overloaded,
                 fmt::format("{} scans and watches are under way, and the other connections are "
                             "kept for other requests",
                             most)}
        .at_limit(is_http ? "http_connections" : "connections");
  });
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
