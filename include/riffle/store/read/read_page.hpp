#pragma once

#include <memory>

#include "riffle/model/page.hpp"
#include "riffle/store/read/row_sink.hpp"
#include "riffle/store/read/row_stream.hpp"
#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

Page read_page(Link& link, const Collection& collection, const Walk& walk, const Move& move,
               RowSink& sink);

/// The rows that follow a page, of which some have been fetched or are being fetched. One job at a
/// time may use it, and any thread may let go of it without waiting.
struct PageStream {
  PageStream(Link& link, CollectionPtr found, std::shared_ptr<const Walk> walked, const Move& move,
             Demand demand);

  CollectionPtr collection;
  std::shared_ptr<const Walk> walk;
  /// The move whose page comes next.
  Move next;
  RowStream rows;
};

/// How far to read beyond a page.
struct ReadAheadPlan {
  Demand demand;
  /// If given, rows that were read before this are not used, and neither is any for the last page.
  std::optional<Clock::time_point> not_before;
};

struct StreamedPage {
  Page page;
  /// Null at the end.
  std::unique_ptr<PageStream> rest;
  bool was_read_ahead = false;
};

/// `read_page`, from `stream` if that is there and suits. Each page of a stream must have the
/// same kind of sink.
StreamedPage read_streamed_page(Link& link, const CollectionPtr& collection,
                                const std::shared_ptr<const Walk>& walk, const Move& move,
                                std::unique_ptr<PageStream> stream, const ReadAheadPlan& plan,
                                RowSink& sink);

}  // namespace riffle::store
