#include "riffle/store/read/page_stream.hpp"

#include "riffle/store/read/read_page.hpp"

namespace riffle::store {
namespace {

StreamedPage take_page(Link& link, std::unique_ptr<PageStream> stream) {
  StreamedPage taken{
      read_page_from(stream->rows, link, *stream->collection, *stream->walk, stream->next)};
  if (auto next = onward(stream->next, taken.page)) {
    stream->next = std::move(*next);
    taken.rest = std::move(stream);
  }
  return taken;
}

/// Nothing if the page must be read anew. That also gives a failure of the reading ahead, which had
/// an earlier request's deadline, a second chance.
std::optional<StreamedPage> take_early_page(Link& link, std::unique_ptr<PageStream> stream,
                                            const ReadAheadPlan& plan) try {
  if (stream->rows.source().read_at() < plan.not_before) return std::nullopt;
  stream->rows.resume(link, plan.demand);
  auto taken = take_page(link, std::move(stream));
  if (plan.not_before && !taken.rest) return std::nullopt;
  taken.was_read_ahead = true;
  return taken;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

PageStream::PageStream(Link& link, CollectionPtr found, std::shared_ptr<const Walk> walked,
                       const Move& move, Demand demand)
    : collection(std::move(found)),
      walk(std::move(walked)),
      next(move),
      rows(link, *collection, walk->selection, order_of_travel(*walk, move), demand, move.start) {}

StreamedPage read_streamed_page(Link& link, const CollectionPtr& collection,
                                const std::shared_ptr<const Walk>& walk, const Move& move,
                                std::unique_ptr<PageStream> stream, const ReadAheadPlan& plan) {
  if (stream && stream->next == move && stream->collection->is_same_as(*collection)) {
    if (auto early = take_early_page(link, std::move(stream), plan)) return std::move(*early);
  }
  return take_page(link, std::make_unique<PageStream>(link, collection, walk, move, plan.demand));
}

}  // namespace riffle::store
