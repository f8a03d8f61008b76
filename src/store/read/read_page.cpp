#include "riffle/store/read/read_page.hpp"

#include <ranges>
#include <utility>

namespace riffle::store {
namespace {

/// The work that one page may spend on documents it does not return.
class SearchLimit {
public:
  explicit SearchLimit(const Link& link)
      : documents_(link.limits().page_documents), ends_(Clock::now() + link.time_left() / 2) {}

  bool is_reached(const RowStream& stream) const {
    return stream.rejected() >= documents_ || Clock::now() >= ends_;
  }

private:
  std::size_t documents_;
  Deadline ends_;
};

/// Gathers rows in the order of travel.
class PageBuilder {
public:
  PageBuilder(const Layout& layout, RowSink& sink, std::size_t limit)
      : layout_(layout), sink_(sink), limit_(limit) {}

  bool is_full(const Limits& limits) const {
    return starts_.size() == limit_ || json_bytes_ > limits.page_bytes;
  }

  /// False if the row is so large that it must begin the next page.
  bool add(const Row& row, RowStream& stream, const Limits& limits) {
    const auto start = page_.rows.size();
    const auto bytes = sink_.add(page_.rows, layout_, row) + (starts_.empty() ? 0 : sizeof ',');
    if (starts_.empty()) {
      check_row_size(bytes, limits.reply_bytes, layout_, row.document);
      page_.first = stream.position_of(row.document);
      reserve();
    } else if (json_bytes_ + bytes > limits.reply_bytes && bytes > limits.reply_bytes / 2) {
      page_.rows.resize(start);
      return false;
    }
    json_bytes_ += bytes;
    starts_.push_back(start);
    reach(row, stream);
    return true;
  }

  /// Makes `row` the far end of the page, whether or not it is on it.
  void reach(const Row& row, RowStream& stream) {
    far_end_ = row.document.bytes();
    page_.misfits += stream.take_misfits();
  }

  bool has_far_end() const { return !far_end_.empty(); }

  Page finish(RowStream& stream, Travel travel, bool more_ahead, bool more_behind) && {
    // Those beyond the far end belong to the next page, if there is one.
    if (!more_ahead) page_.misfits += stream.take_misfits();
    page_.count = starts_.size();
    if (has_far_end()) page_.last = stream.position_of(bson::View{far_end_});
    if (!page_.first) page_.first = page_.last;
    page_.has_next = more_ahead;
    page_.has_prev = more_behind;
    if (travel == Travel::back) turn_around();
    return std::move(page_);
  }

private:
  /// Makes room for rows a little longer than the first.
  void reserve() {
    page_.rows.reserve(std::min(page_.rows.size() * limit_ * 9 / 8, mebibyte));
    starts_.reserve(limit_);
  }

  void turn_around() {
    std::swap(page_.first, page_.last);
    std::swap(page_.has_prev, page_.has_next);
    std::string rows;
    rows.reserve(page_.rows.size());
    std::string_view rest = page_.rows;
    for (const auto start : starts_ | std::views::reverse) {
      rows += rest.substr(start);
      rest = rest.substr(0, start);
    }
    page_.rows = std::move(rows);
  }

  const Layout& layout_;
  RowSink& sink_;
  std::size_t limit_;
  Page page_;
  /// Where each record begins in the page's rows.
  std::vector<std::size_t> starts_;
  std::size_t json_bytes_ = 0;
  std::string far_end_;
};

/// Adds rows until the page is full, and returns whether there may be more.
bool fill_page(PageBuilder& page, RowStream& stream, const Link& link) {
  const SearchLimit search_limit{link};
  while (const auto* row = stream.next_document()) {
    const bool is_full = page.is_full(link.limits());
    if (stream.is_selected()) {
      if (!is_full && page.add(*row, stream, link.limits())) continue;
      stream.put_back();
      return true;
    }
    if (!search_limit.is_reached(stream)) continue;
    // A page must end somewhere, and never does at a document outside the scope.
    if (!is_full && stream.is_in_scope()) page.reach(*row, stream);
    if (is_full || page.has_far_end()) return true;
  }
  return false;
}

/// The earliest time at which a put cannot land on the page: one tick past the page's latest edge,
/// since a put's time may be rounded down by that much.
Instant unaffected_from(const Page& page, const Move& move, Order order, const Layout& layout) {
  const auto next = onward(move, page);
  const auto* edge =
      next ? std::get_if<Past>(order == Order::asc ? &next->start : &move.start) : nullptr;
  if (edge == nullptr) return Instant::max();
  const auto location = layout.locate(bson::View{edge->position.place});
  return location.fits() ? location.time + layout.shape().tick() : Instant::max();
}

bool has_rows_behind(Link& link, const Collection& collection, const Walk& walk, const Move& move,
                     RowSink& sink) {
  if (std::holds_alternative<FromEnd>(move.start)) return false;
  if (!move.look_behind) return true;
  RowStream behind{link, collection,          walk.selection, reversed(order_of_travel(walk, move)),
                   {},   opposite(move.start)};
  PageBuilder none{*collection.layout, sink, 0};
  return fill_page(none, behind, link);
}

/// The stream stands at the move's start, and is left at the start of the next page.
Page build_page(RowStream& stream, Link& link, const Collection& collection, const Walk& walk,
                const Move& move, RowSink& sink) {
  const auto& layout = *collection.layout;
  const bool more_behind = has_rows_behind(link, collection, walk, move, sink);
  PageBuilder builder{layout, sink, move.limit};
  const bool more_ahead = fill_page(builder, stream, link);
  auto page = std::move(builder).finish(stream, move.travel, more_ahead, more_behind);
  page.rows = sink.finish(std::move(page.rows), link.limits());
  link.job().note_result(page.rows.size());
  if (walk.selection.window().overlaps(collection.policy().set_aside_archive()))
    page.warning = set_aside_warning;
  if (walk.selection.nodes) {
    page.unaffected_from = unaffected_from(page, move, order_of_travel(walk, move), layout);
  }
  return page;
}

StreamedPage take_page(Link& link, std::unique_ptr<PageStream> stream, RowSink& sink) {
  StreamedPage taken{
      build_page(stream->rows, link, *stream->collection, *stream->walk, stream->next, sink)};
  if (auto next = onward(stream->next, taken.page)) {
    stream->next = std::move(*next);
    taken.rest = std::move(stream);
  }
  return taken;
}

/// Nothing if the page must be read anew. That goes for any error too, since the fetch that failed
/// ran under an earlier request's deadline.
std::optional<StreamedPage> take_early_page(Link& link, std::unique_ptr<PageStream> stream,
                                            const ReadAheadPlan& plan, RowSink& sink) try {
  if (stream->rows.source().read_at() < plan.not_before) return std::nullopt;
  stream->rows.resume(link, plan.demand);
  auto taken = take_page(link, std::move(stream), sink);
  if (plan.not_before && !taken.rest) return std::nullopt;
  taken.was_read_ahead = true;
  return taken;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

Page read_page(Link& link, const Collection& collection, const Walk& walk, const Move& move,
               RowSink& sink) {
  RowStream stream{link,
                   collection,
                   walk.selection,
                   order_of_travel(walk, move),
                   {.rows = move.limit + 1, .takes_json = sink.takes_json()},
                   move.start};
  return build_page(stream, link, collection, walk, move, sink);
}

PageStream::PageStream(Link& link, CollectionPtr found, std::shared_ptr<const Walk> walked,
                       const Move& move, Demand demand)
    : collection(std::move(found)),
      walk(std::move(walked)),
      next(move),
      rows(link, *collection, walk->selection, order_of_travel(*walk, move), demand, move.start) {}

StreamedPage read_streamed_page(Link& link, const CollectionPtr& collection,
                                const std::shared_ptr<const Walk>& walk, const Move& move,
                                std::unique_ptr<PageStream> stream, const ReadAheadPlan& plan,
                                RowSink& sink) {
  if (stream && stream->next == move && stream->collection->is_same_as(*collection)) {
    if (auto early = take_early_page(link, std::move(stream), plan, sink)) return std::move(*early);
  }
  auto demand = plan.demand;
  demand.takes_json = sink.takes_json();
  return take_page(link, std::make_unique<PageStream>(link, collection, walk, move, demand), sink);
}

}  // namespace riffle::store
