#include "riffle/engine/summary_view.hpp"

#include <algorithm>

namespace riffle::engine {

SummaryView::SummaryView(store::CollectionPtr collection, Duration allowed_lag)
    : collection_(std::move(collection)),
      allowed_lag_(allowed_lag),
      own_writes_(collection_->layout->shape()) {}

void SummaryView::begin() {
  const std::scoped_lock lock{mutex_};
  own_writes_from_ = Clock::now();
}

void SummaryView::note_own(std::span<const store::Change> changes) {
  std::vector<NodeWindow> written;
  written.reserve(changes.size());
  for (const auto& change : changes) {
    // A delete does not say where it ends.
    const auto to =
        change.kind == store::Change::Kind::erase ? end_of_time : change.time + Duration{1};
    if (change.node) written.push_back({*change.node, {change.time, to}});
  }
  own_writes_.add(written, Clock::now());
}

void SummaryView::update(const store::PublishedProgress* published, const Watermark& watermark,
                         bool is_maintainer) {
  const std::scoped_lock lock{mutex_};
  is_maintainer_ = is_maintainer;
  if (published == nullptr || (published_ && published->checkpoint < published_->checkpoint))
    current_at_ = {};
  if (published == nullptr || !published_ || published->version != published_->version)
    census_.clear();
  published_ = published != nullptr ? std::optional{*published} : std::nullopt;
  if (!published_ || published_->rows_built) return;
  current_at_ = std::max(current_at_, watermark.current_at(published_->checkpoint));
  if (!own_writes_from_ || current_at_ <= *own_writes_from_) return;
  own_writes_from_ = current_at_;
  own_writes_.forget_before(current_at_);
}

bool SummaryView::is_within_lag() const {
  return published_ && !published_->rows_built && own_writes_from_ &&
         current_at_ >= *own_writes_from_ && Clock::now() - current_at_ <= allowed_lag_;
}

bool SummaryView::is_trusted(const store::Collection& collection) const {
  const auto source = store::Progress::source_for(collection);
  const std::scoped_lock lock{mutex_};
  return is_within_lag() && published_->source == source;
}

bool SummaryView::has_own_late_writes(const SummarySettings& settings) const {
  return own_writes_.has_any_before(settings.slot_at(wall_time()).from);
}

SummaryStatus SummaryView::status() const {
  const std::scoped_lock lock{mutex_};
  if (!published_ || published_->rows_built)
    return {SummaryState::building, is_maintainer_, published_ ? published_->rows_built : 0};
  const SummarySettings settings{Duration{published_->source.view().integer("every")}};
  const bool is_current =
      is_within_lag() && published_->due_days == 0 && !has_own_late_writes(settings);
  SummaryStatus status{.state = is_current ? SummaryState::current : SummaryState::behind,
                       .is_maintainer = is_maintainer_,
                       .due_days = published_->due_days};
  if (current_at_ != Clock::time_point{})
    status.lag = std::chrono::floor<Duration>(Clock::now() - current_at_);
  return status;
}

}  // namespace riffle::engine
