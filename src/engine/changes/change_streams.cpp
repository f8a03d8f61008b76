#include "riffle/engine/changes/change_streams.hpp"

#include "riffle/engine/changes/watermark.hpp"

namespace riffle::engine {
namespace {

/// How long MongoDB waits for an event. It also bounds how old the watermark of a quiet stream is.
constexpr Duration wait_for_event{100};
/// Between fetches of addresses alone, so that MongoDB sends few large batches.
constexpr Duration pause_between_fetches{50};

/// MongoDB answers a stream many times a second, so a longer silence is a broken connection.
constexpr Duration longest_silence = std::chrono::seconds{5};

Error collection_replaced() {
  return {Code::unavailable, "the collection has been dropped, renamed or defined"};
}

/// Runs on the stream's thread, until it throws.
void read_stream(store::Link& link, const store::CollectionPtr& collection,
                 store::StreamDetail detail, const std::optional<store::ResumeToken>& after,
                 const std::function<void(StreamBatch)>& deliver) {
  auto asked = Clock::now();
  store::ChangeReader reader{link, collection, detail, after};
  const auto opened = Clock::now();
  Watermark watermark;
  while (true) {
    watermark.observe(
        {asked, reader.stream().time_of_cluster(), reader.stream().token().cluster_time()});
    StreamBatch batch{reader.take_batch(), opened, watermark.current_at()};
    if (batch.is_dropped) throw collection_replaced();
    const bool may_pause = !detail.reports && !batch.has_more;
    deliver(std::move(batch));
    if (may_pause) std::this_thread::sleep_for(pause_between_fetches);
    asked = Clock::now();
    reader.fetch(wait_for_event);
  }
}

}  // namespace

class ChangeStreams::Stream {
public:
  Stream(ChangeStreams& owner, std::string name) : owner_(owner), name_(std::move(name)) {}

  /// Opens the stream anew, where it stands, if its subscribers now need another detail.
  void fit_subscribers() {
    store::StreamDetail needed;
    for (const auto& subscriber : subscribers) {
      needed.reports |= subscriber.needs.reports;
      needed.deletes |= subscriber.needs.deletes;
    }
    if (has_ended || subscribers.empty() || (thread_ && needed == detail_)) return;
    detail_ = needed;
    try {
      thread_ = owner_.threads_.start(job(), std::bind_front(&Stream::end, this));
    } catch (const std::system_error& error) {
      end({Code::overloaded, error.what()});
    }
  }

  void end(const Error& error) {
    has_ended = true;
    position.reset();
    thread_.reset();
    for (const auto& subscriber : subscribers) subscriber.on_end(error);
  }

  bool is_of(const store::Collection& other) const {
    return !collection || collection->is_same_as(other);
  }

  std::list<Subscriber> subscribers;
  store::CollectionPtr collection;
  std::optional<store::ResumeToken> position;
  bool has_ended = false;

private:
  using Deliver = runtime::DedicatedThreads::Deliver;

  /// It uses `this` only in what it delivers, which does not run once the thread is stopped.
  runtime::DedicatedThreads::Work job() {
    return [this, &store = owner_.store_, name = name_, expected = collection, after = position,
            detail = detail_](JobContext& context, const Deliver& deliver) {
      store::Link link{store.database, context};
      link.limit_silence(longest_silence);
      const auto found = store.catalog.look_up(link, name);
      if (expected && !expected->is_same_as(*found)) throw collection_replaced();
      read_stream(link, found, detail, after, [&](StreamBatch batch) {
        // No event tells that a definition has been forgotten.
        store.catalog.with(link, name, store::Use::read, [&](const auto& present) {
          if (!present->is_same_as(*found)) throw collection_replaced();
        });
        deliver([this, batch = std::move(batch)] { receive(batch); });
      });
    };
  }

  void receive(const StreamBatch& batch) {
    collection = batch.collection;
    if (!batch.to.empty()) position = batch.to;
    owner_.bus_.publish(name_, batch.changes);
    for (const auto& subscriber : subscribers) subscriber.on_batch(batch);
  }

  ChangeStreams& owner_;
  std::string name_;
  store::StreamDetail detail_;
  std::unique_ptr<runtime::DedicatedThreads::Handle> thread_;
};

ChangeStreams::Subscription::Subscription(std::shared_ptr<Stream> stream, Subscriber subscriber)
    : stream_(std::move(stream)),
      entry_(stream_->subscribers.insert(stream_->subscribers.end(), std::move(subscriber))) {
  stream_->fit_subscribers();
}

ChangeStreams::Subscription::~Subscription() {
  stream_->subscribers.erase(entry_);
  stream_->fit_subscribers();
}

bool ChangeStreams::Subscription::has_ended() const { return stream_->has_ended; }

const std::optional<store::ResumeToken>& ChangeStreams::Subscription::position() const {
  return stream_->position;
}

bool ChangeStreams::Subscription::is_of(const store::Collection& collection) const {
  return stream_->is_of(collection);
}

std::unique_ptr<ChangeStreams::Subscription> ChangeStreams::subscribe(const std::string& collection,
                                                                      const Start& start,
                                                                      Subscriber subscriber) {
  auto stream = streams_[collection].lock();
  if (stream && !stream->has_ended && start.collection && !stream->is_of(*start.collection)) {
    stream->end(collection_replaced());
  }
  if (!stream || stream->has_ended) {
    stream = std::make_shared<Stream>(*this, collection);
    streams_[collection] = stream;
  }
  // The first subscriber to name a start decides it, unless the stream has already found its own.
  if (!stream->collection) {
    stream->collection = start.collection;
    stream->position = start.after;
  }
  return std::make_unique<Subscription>(std::move(stream), std::move(subscriber));
}

void ChangeStreams::sweep() {
  std::erase_if(streams_, [](const auto& entry) { return entry.second.expired(); });
  threads_.reap();
}

}  // namespace riffle::engine
