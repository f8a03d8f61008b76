#include <fmt/core.h>

#include "riffle/model/position.hpp"
#include "riffle/service/errand.hpp"
#include "riffle/service/feed.hpp"
#include "riffle/service/handlers.hpp"
#include "riffle/service/selection_arguments.hpp"
#include "riffle/service/watch_filter.hpp"

namespace riffle::service {
namespace {

constexpr Duration heartbeat_interval = std::chrono::seconds{2};
/// After trouble, or for lack of a feed.
constexpr Duration pause_between_reads{250};

std::shared_ptr<const WatchFilter> read_watch_filter(const Call& call) {
  WatchFilter filter{
      .collection = call.collection, .where = read_filter(call), .fields = read_fields(call)};
  if (const auto nodes = read_nodes(call)) filter.nodes.emplace(nodes->begin(), nodes->end());
  return std::make_shared<const WatchFilter>(std::move(filter));
}

/// A `resume` is a bookmark whose place is MongoDB's token.
std::optional<store::ResumeToken> read_resume(const Call& call, std::uint32_t scope) {
  const auto text = call.arguments.text("resume");
  if (!text) return std::nullopt;
  auto position = from_bookmark(*text, "resume");
  if (position.scope == scope) return std::move(position.place);
  throw Error{Code::bad_bookmark, "resume is not from a watch of this collection", "resume"};
}

/// One watch. All that it holds is its place: rows come from the shared feed while that covers
/// the place, and otherwise from reads of its own, which have their own threads.
class Watch {
public:
  explicit Watch(Call& call)
      : call_(call),
        waiter_(call.session.waiter()),
        filter_(read_watch_filter(call)),
        scope_(scope_of(call.collection + "\nwatch")),
        place_(read_resume(call, scope_)) {}

  Task<> run() {
    if (!co_await try_step()) co_await pause();
    while (!call_.is_interrupted()) {
      if (!call_.session.outbox().has_room()) {
        co_await waiter_.wait(Deadline::max());
      } else if (!co_await try_step()) {
        co_await pause();
      }
    }
    send({}, false);
  }

private:
  Task<bool> try_step() {
    try {
      co_await (can_read_from_feed() ? read_from_feed() : read_for_itself());
      co_return true;
    } catch (const Error& error) {
      // Trouble before the first line is the request's error. After it, the watch rides it out.
      if (!has_begun_ || !error.retry() || waiter_.is_gone()) throw;
      co_return false;
    }
  }

  Task<> pause() {
    const auto until = Clock::now() + pause_between_reads;
    while (Clock::now() < until && !waiter_.is_gone()) co_await waiter_.event().wait(until);
    beat_if_due();
  }

  bool can_read_from_feed() const {
    if (!feed_ || !feed_->covers(*place_)) return false;
    const auto entries = feed_->after(*place_);
    return entries.empty() || !filter_->is_costly(entries.front().change);
  }

  Task<> read_from_feed() {
    auto& turn = call_.service.path_searches;
    if (const auto later = filter_->has_paths() ? turn.ask(place_in_queue_) : std::nullopt) {
      beat_if_due();
      co_return co_await waiter_.wait(Deadline::max(), *later);
    }
    const auto stretch = stretch_from_feed();
    deliver(stretch);
    const Broadcast::Subscription news{feed_->changed, waiter_.event()};
    co_await (stretch.has_more ? waiter_.wait(Deadline::max(), Clock::now()) : sleep());
  }

  Stretch stretch_from_feed() const {
    const auto& layout = *collection_->layout;
    Stretch stretch{.end = std::max(*place_, feed_->end())};
    codec::Projection fields{filter_->fields};
    json::Writer out{stretch.rows};
    std::optional<SharedTurn::Use> turn;
    if (filter_->has_paths()) turn.emplace(call_.service.path_searches);
    const auto* reached = &*place_;
    for (const auto& [change, row] : feed_->after(*place_)) {
      if (filter_->is_costly(change)) return {stretch.rows, *reached, true};
      reached = &change.token;
      if (filter_->selects(change, layout)) {
        filter_->fields ? store::write_change(out, layout, change, fields)
                        : out.value(json::Raw{row});
      }
      if (stretch.rows.size() >= Stretch::row_bytes || (turn && turn->is_over())) {
        return {stretch.rows, change.token, true};
      }
    }
    return stretch;
  }

  Task<> read_for_itself() {
    const auto read = std::make_shared<OwnRead>();
    Job job{.priority = has_begun_ ? Priority::long_running : Priority::quick,
            .deadline = Deadline::max(),
            .work = [read, filter = filter_, after = place_, events = events_to_read_](auto& link) {
              *read = read_own_stretch(link, *filter, after, events);
            }};
    const Errand errand{call_.service.watch_readers, std::move(job),
                        [this] { waiter_.event().notify(); }};
    while (!errand.is_done()) {
      if (has_begun_ && call_.is_interrupted()) co_return;
      co_await (place_ ? sleep() : waiter_.wait(call_.deadline));
    }
    errand.rethrow_failure();

    collection_ = read->collection;
    events_to_read_ = read->events_to_read_next;
    deliver(read->stretch);
    if (read->stretch.has_more) co_return;
    feed_ = call_.service.feeds.share(collection_, *place_);
    if (!feed_) co_await pause();
  }

  Task<> sleep() {
    beat_if_due();
    co_await waiter_.wait(Deadline::max(), next_beat_);
  }

  void deliver(const Stretch& stretch) {
    if (!stretch.rows.empty() || !has_begun_) send(stretch, true);
    place_ = stretch.end;
  }

  void beat_if_due() {
    if (Clock::now() < next_beat_) return;
    next_beat_ = Clock::now() + heartbeat_interval;
    if (call_.session.outbox().unsent_bytes() == 0) send({}, true);
  }

  void send(const Stretch& stretch, bool more) {
    call_.reply([&](json::Writer& out) {
      if (more) out.member("more", true);
      out.member("resume", to_bookmark({scope_, stretch.end.empty() ? *place_ : stretch.end}));
      out.key("rows").array_of({stretch.rows});
    });
    has_begun_ = true;
    next_beat_ = Clock::now() + heartbeat_interval;
  }

  Call& call_;
  Waiter& waiter_;
  std::shared_ptr<const WatchFilter> filter_;
  std::uint32_t scope_;
  /// Everything up to here has been sent. Absent until the present has been found.
  std::optional<store::ResumeToken> place_;
  store::CollectionPtr collection_;
  std::shared_ptr<Feed> feed_;
  std::optional<std::int32_t> events_to_read_;
  SharedTurn::Place place_in_queue_;
  bool has_begun_ = false;
  Deadline next_beat_ = std::min(Clock::now() + heartbeat_interval, call_.deadline);
};

}  // namespace

Task<> handlers::watch(Call& call) {
  Budget::Permit seat{call.service.feeds.watchers};
  if (!seat.try_resize(1)) {
    throw Error{Code::overloaded,
                fmt::format("the limit of {} watchers is reached", call.limits().watchers)}
        .at_limit("watchers");
  }
  Watch watch{call};
  co_await watch.run();
}

}  // namespace riffle::service
