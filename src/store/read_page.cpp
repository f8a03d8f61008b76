#include "riffle/store/read_page.hpp"

#include <ranges>
#include <utility>

#include "riffle/store/row_json.hpp"
#include "riffle/store/row_stream.hpp"

namespace riffle::store {
namespace {

/// The work that one page may spend on documents it does not return.
class Share {
public:
  explicit Share(const Link& link)
      : documents_(link.limits().page_documents), ends_(Clock::now() + link.time_left() / 2) {}

  bool is_spent(const RowStream& stream) const {
    return stream.rejected() >= documents_ || Clock::now() >= ends_;
  }

private:
  std::size_t documents_;
  Deadline ends_;
};

/// Gathers rows in the order of travel.
class PageBuilder {
public:
  PageBuilder(const Layout& layout, const RowWriter& write) : layout_(layout), write_(write) {}

  std::size_t count() const { return starts_.size(); }
  std::size_t bytes() const { return page_.rows.size(); }

  void add(const Row& row, const RowStream& stream) {
    if (starts_.empty()) page_.first = stream.position_of(row.document);
    starts_.push_back(page_.rows.size());
    json::Writer out{page_.rows};
    write_(out, layout_, row);
    reach(row);
  }

  /// Makes `row` the far end of the page, whether or not it is on it.
  void reach(const Row& row) { far_end_ = row.document.bytes(); }

  Page finish(const RowStream& stream, Travel travel, bool more_ahead, bool more_behind) && {
    page_.count = count();
    if (!far_end_.empty()) page_.last = stream.position_of(bson::View{far_end_});
    if (!page_.first) page_.first = page_.last;
    page_.has_next = more_ahead;
    page_.has_prev = more_behind;
    if (travel == Travel::back) turn_around();
    return std::move(page_);
  }

private:
  void turn_around() {
    std::swap(page_.first, page_.last);
    std::swap(page_.has_prev, page_.has_next);
    std::string rows;
    rows.reserve(page_.rows.size());
    std::string_view rest = page_.rows;
    for (const auto start : starts_ | std::views::reverse) {
      // Each row but the first begins with its comma.
      json::Writer{rows}.value(json::Raw{rest.substr(start == 0 ? 0 : start + 1)});
      rest = rest.substr(0, start);
    }
    page_.rows = std::move(rows);
  }

  const Layout& layout_;
  const RowWriter& write_;
  Page page_;
  std::vector<std::size_t> starts_;
  std::string far_end_;
};

/// Adds rows until the page is full, and returns whether there may be more.
bool fill_page(PageBuilder& page, RowStream& stream, std::size_t limit, const Link& link) {
  const Share share{link};
  while (const auto* row = stream.next_document()) {
    const bool is_full = page.count() == limit || page.bytes() > link.limits().page_bytes;
    if (stream.is_selected()) {
      if (is_full) return true;
      page.add(*row, stream);
    } else if (share.is_spent(stream)) {
      if (!is_full) page.reach(*row);
      return true;
    }
  }
  return false;
}

Page read_from(Link& link, const Collection& collection, const Walk& walk, const Move& move,
               const RowWriter& write) {
  const auto order = move.travel == Travel::forward ? walk.order : reversed(walk.order);
  bool more_behind = !std::holds_alternative<FromEnd>(move.start);
  if (more_behind && move.look_behind) {
    RowStream behind{link, collection, walk.selection, reversed(order), 1, opposite(move.start)};
    PageBuilder none{*collection.layout, write};
    more_behind = fill_page(none, behind, 0, link);
  }
  RowStream stream{link, collection, walk.selection, order, move.limit + 1, move.start};
  PageBuilder page{*collection.layout, write};
  const bool more_ahead = fill_page(page, stream, move.limit, link);
  return std::move(page).finish(stream, move.travel, more_ahead, more_behind);
}

}  // namespace

Page read_page(Link& link, const Walk& walk, const Move& move) {
  return read_page(link, walk, move,
                   [&walk](json::Writer& out, const Layout& layout, const Row& row) {
                     write_row(out, layout, row, walk.fields);
                   });
}

Page read_page(Link& link, const Walk& walk, const Move& move, const RowWriter& write) {
  return link.database().catalog().with(link, walk.collection, Use::read, [&](const auto& found) {
    return read_from(link, *found, walk, move, write);
  });
}

}  // namespace riffle::store
