#include "riffle/store/read/read_page.hpp"

#include <ranges>
#include <utility>

#include "riffle/store/read/row_json.hpp"
#include "riffle/store/read/row_stream.hpp"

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
  PageBuilder(const Layout& layout, const RowWriter& write, std::size_t limit)
      : layout_(layout), write_(write), limit_(limit) {}

  bool is_full(const Limits& limits) const {
    return starts_.size() == limit_ || page_.rows.size() > limits.page_bytes;
  }

  /// False if the row is so large that it must begin the next page.
  bool add(const Row& row, RowStream& stream, const Limits& limits) {
    const auto start = page_.rows.size();
    json::Writer out{page_.rows};
    write_(out, layout_, row);
    if (starts_.empty()) {
      check_row_size(page_.rows.size(), limits.reply_bytes, layout_, row.document);
      page_.first = stream.position_of(row.document);
      reserve();
    } else if (page_.rows.size() > limits.reply_bytes &&
               page_.rows.size() - start > limits.reply_bytes / 2) {
      page_.rows.resize(start);
      return false;
    }
    starts_.push_back(start);
    reach(row, stream);
    return true;
  }

  /// Makes `row` the far end of the page, whether or not it is on it.
  void reach(const Row& row, RowStream& stream) {
    far_end_ = row.document.bytes();
    page_.misfits += stream.take_misfits();
  }

  Page finish(RowStream& stream, Travel travel, bool more_ahead, bool more_behind) && {
    // Those beyond the far end belong to the next page, if there is one.
    if (!more_ahead) page_.misfits += stream.take_misfits();
    page_.count = starts_.size();
    if (!far_end_.empty()) page_.last = stream.position_of(bson::View{far_end_});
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
      // Each row but the first begins with its comma.
      if (!rows.empty()) rows += ',';
      rows += rest.substr(start == 0 ? 0 : start + 1);
      rest = rest.substr(0, start);
    }
    page_.rows = std::move(rows);
  }

  const Layout& layout_;
  const RowWriter& write_;
  std::size_t limit_;
  Page page_;
  std::vector<std::size_t> starts_;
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
    if (search_limit.is_reached(stream)) {
      if (!is_full) page.reach(*row, stream);
      return true;
    }
  }
  return false;
}

/// The end of the span that a page has crossed. A put's time may be rounded down into that.
Instant unaffected_from(const Page& page, const Move& move, Order order, const Layout& layout) {
  const auto next = onward(move, page);
  const auto* edge =
      next ? std::get_if<Past>(order == Order::asc ? &next->start : &move.start) : nullptr;
  if (edge == nullptr) return Instant::max();
  const auto location = layout.locate(bson::View{edge->position.place});
  return location.fits() ? location.time + layout.shape().tick() : Instant::max();
}

bool has_rows_behind(Link& link, const Collection& collection, const Walk& walk, const Move& move) {
  if (std::holds_alternative<FromEnd>(move.start)) return false;
  if (!move.look_behind) return true;
  RowStream behind{link, collection,          walk.selection, reversed(order_of_travel(walk, move)),
                   {},   opposite(move.start)};
  const RowWriter no_writer;
  PageBuilder none{*collection.layout, no_writer, 0};
  return fill_page(none, behind, link);
}

Page build_page(RowStream& stream, Link& link, const Collection& collection, const Walk& walk,
                const Move& move, const RowWriter& write) {
  const auto& layout = *collection.layout;
  const bool more_behind = has_rows_behind(link, collection, walk, move);
  PageBuilder builder{layout, write, move.limit};
  const bool more_ahead = fill_page(builder, stream, link);
  auto page = std::move(builder).finish(stream, move.travel, more_ahead, more_behind);
  link.job().note_result(page.rows.size());
  if (walk.selection.nodes) {
    page.unaffected_from = unaffected_from(page, move, order_of_travel(walk, move), layout);
  }
  return page;
}

RowStream stream_for(Link& link, const Collection& collection, const Walk& walk, const Move& move) {
  return {link,      collection, walk.selection, order_of_travel(walk, move), {move.limit + 1},
          move.start};
}

}  // namespace

Page read_page(Link& link, const Collection& collection, const Walk& walk, const Move& move) {
  auto stream = stream_for(link, collection, walk, move);
  return read_page_from(stream, link, collection, walk, move);
}

Page read_page_from(RowStream& stream, Link& link, const Collection& collection, const Walk& walk,
                    const Move& move) {
  codec::Projection fields{walk.fields};
  return build_page(stream, link, collection, walk, move,
                    [&fields](json::Writer& out, const Layout& layout, const Row& row) {
                      write_row(out, layout, row, fields);
                    });
}

Page read_page_as(Link& link, const Collection& collection, const Walk& walk, const Move& move,
                  const RowWriter& write) {
  auto stream = stream_for(link, collection, walk, move);
  return build_page(stream, link, collection, walk, move, write);
}

}  // namespace riffle::store
