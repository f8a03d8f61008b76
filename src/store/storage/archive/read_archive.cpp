#include "store/storage/archive/read_archive.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "riffle/codec/pack/row_printer.hpp"
#include "riffle/model/key.hpp"
#include "riffle/store/mongo/side_call.hpp"
#include "store/storage/archive/archived_pack.hpp"
#include "store/storage/range_commands.hpp"
#include "store/storage/read_ranges.hpp"

namespace riffle::store {
namespace {

/// So few rows seldom lie on two days.
constexpr std::size_t rows_within_a_day = 16;
constexpr std::size_t usual_bytes_of_row = 200;
constexpr std::size_t most_days_in_read = 2'000;

/// Visits the archived ones among the rows from `first` up to `end`, while `visit` returns true.
/// Returns whether it always did. Each is a flat document, and its JSON or nothing, as a `Batch`
/// has them. The printer may be null.
bool visit_rows_of(ArchivedPack& pack, std::size_t first, std::size_t end, Order order,
                   codec::RowPrinter* printer, const auto& visit) {
  for (auto step = first; step < end; ++step) {
    const auto row = order == Order::asc ? step : first + end - 1 - step;
    if (!pack.archived()[row]) continue;
    const auto printed = printer == nullptr ? std::nullopt : printer->print(row, pack.times()[row]);
    if (!(printed ? visit(printed->address, printed->json) : visit(pack.flat(row), "")))
      return false;
  }
  return true;
}

/// Likewise those of a day's pack that lie in a range. `times` has all of the node's times that the
/// range has.
bool visit_rows(const Archive& archive, const StoredDay& day, ArchivedPack& pack,
                const KeyRange& range, Window times, Order order, bool takes_json,
                const auto& visit) {
  if (pack.archived().none()) return true;
  const auto span = pack.span();
  const auto first = times.from < span.from ? 0 : pack.lower_bound(*range.index, range.low);
  const auto end = times.to > span.to ? pack.size() : pack.lower_bound(*range.index, range.high);
  if (!takes_json) return visit_rows_of(pack, first, end, order, nullptr, visit);
  codec::RowPrinter printer{pack.columns(), archive.layout->shape(), day.node};
  return visit_rows_of(pack, first, end, order, &printer, visit);
}

/// Fills one batch with archived rows, from the days that it is given in order.
class RangeSearch {
public:
  /// Rows that come after `last_wanted` may be left out.
  RangeSearch(const Archive& archive, Order order, const RangeRead& read, Batch& batch,
              std::optional<bson::View> last_wanted)
      : archive_(&archive),
        order_(order),
        read_(read),
        batch_(&batch),
        low_(ArchivePlace::of(*archive.layout, read.range.low)),
        high_(ArchivePlace::of(*archive.layout, read.range.high)) {
    auto& size = read_.size;
    if (size.archived_bytes > size.bytes) {
      size.bytes = size.archived_bytes;
      size.rows = std::max(size.rows, size.bytes / usual_bytes_of_row);
    }
    auto wanted = read.range;
    if (last_wanted)
      (order == Order::asc ? wanted.high : wanted.low) = wanted.index->key_of(*last_wanted);
    days_.range = archive.days_of(wanted);
    const auto in_day = archive.rows_in_day->load();
    const auto days = (size.rows + in_day - 1) / in_day;
    days_.size = {days + (size.rows > rows_within_a_day ? 1 : 0), DocumentSizes::reply_bytes};
  }

  /// Makes it end at the first day that has a seal.
  void stop_at_seal(bool& has_stopped) { has_stopped_at_seal_ = &has_stopped; }

  const RangeRead& days() const { return days_; }
  /// Of a range of one node.
  Window times_of_days() const {
    return {*days_.range.low.view().date("day"), *days_.range.high.view().date("day")};
  }
  bool is_needed() const {
    const auto& range = days_.range;
    return std::is_lt(compare(range.low.view(), range.high.view())) &&
           (!range.by_time || times_of_days().overlaps(archive_->times()));
  }

  /// Returns whether it needs more days.
  bool take(Link& link, const Batch& days) {
    for (std::size_t i = 0; i < days.size(); ++i) {
      if (!take_day(link, StoredDay::decode(days[i]))) return false;
    }
    if (days.is_last()) batch_->mark_last();
    if (days.empty()) return !days.is_last();
    const auto last = days.back();
    const Duration past{order_ == Order::asc ? 1 : 0};
    (order_ == Order::asc ? days_.range.low : days_.range.high) =
        ArchivePlace{bson::object("order", last.find("order")), *last.date("day") + past}.entry();
    days_.size.rows = std::min(4 * days_.size.rows, most_days_in_read);
    return !days.is_last();
  }

private:
  bool take_day(Link& link, const StoredDay& day) {
    link.job().checkpoint();
    require_intact(day.archive.has_value());
    if (has_stopped_at_seal_ != nullptr && day.archive->seal) {
      *has_stopped_at_seal_ = true;
      return false;
    }
    if (day.archive->reports > 0) *archive_->rows_in_day = day.archive->reports;
    const auto is_at = [&day](const ArchivePlace& bound) {
      return std::is_eq(compare(bound.order.view(), day.archive->order.view()));
    };
    Window times{first_time - Duration{1}, end_of_time + Duration{1}};
    if (is_at(low_)) times.from = low_.time;
    if (is_at(high_)) times.to = high_.time + Duration{1};
    // Without ties, a pack that ends at a row which is left out need not be read again.
    const auto& layout = *archive_->layout;
    const auto is_key = [&](bson::View bound) {
      return layout.id_is_address() && layout.locate(bound).fits();
    };
    if (read_.skips_low && is_key(read_.range.low)) times.from += Duration{1};
    if (is_key(read_.range.high)) times.to -= Duration{1};

    const auto add = [this](bson::View row, std::string_view json) {
      return batch_->add(read_, row, json) && batch_->size() < read_.size.rows;
    };
    return !day.archive->has_archived_rows(archive_->identity) ||
           visit_packs(link, *archive_, day, times, order_, [&](ArchivedPack& pack) {
             return !ends_before(pack) && visit_rows(*archive_, day, pack, read_.range, times,
                                                     order_, read_.takes_json, add);
           });
  }

  /// A batch that another follows ends between packs where it can, so that none is decoded twice.
  bool ends_before(const ArchivedPack& pack) const {
    if (read_.size.archived_bytes == 0 || batch_->size() < pack.size() / 2 + 1) return false;
    return batch_->bytes() / batch_->size() * (batch_->size() + pack.size()) > read_.size.bytes;
  }

  const Archive* archive_;
  Order order_;
  RangeRead read_;
  Batch* batch_;
  ArchivePlace low_;
  ArchivePlace high_;
  /// The next read of days.
  RangeRead days_;
  bool* has_stopped_at_seal_ = nullptr;
};

/// Makes the searches, in rounds of one command. Where their rows prove large, it ends early.
void run_searches(Link& link, const Archive& archive, Order order, std::vector<RangeSearch> open,
                  std::span<const Batch> batches) {
  const auto is_full = [batches] {
    std::size_t bytes = 0;
    for (const auto& batch : batches) bytes += batch.bytes();
    return bytes >= most_union_bytes;
  };
  while (!open.empty()) {
    std::vector<RangeSearch> round;
    std::vector<RangeRead> reads;
    // Ranges that share a day cannot share a command.
    std::map<std::string, Window> taken;
    for (auto& search : std::exchange(open, {})) {
      const auto times = search.times_of_days();
      const auto [known, is_new] = taken.try_emplace(search.days().range.node, times);
      const bool must_wait = !is_new && known->second.overlaps(times);
      known->second = known->second.joined_with(times);
      if (!must_wait) reads.push_back(search.days());
      (must_wait ? open : round).push_back(std::move(search));
    }
    const auto days = read_ranges(link, archive.days, order, reads);
    for (std::size_t i = 0; i < round.size(); ++i) {
      if (is_full()) return;
      if (round[i].take(link, days[i])) open.push_back(std::move(round[i]));
    }
  }
}

bool is_across_nodes(const Archive& archive, const KeyRange& range) {
  return range.index->is_on_id() && !archive.layout->index().is_on_id();
}

/// The first rows of a range that has all nodes in order of `_id`, and so of time. Any node's pack
/// of a day may have some of them.
class SearchAcrossNodes {
public:
  SearchAcrossNodes(Link& link, const Archive& archive, Order order, const RangeRead& read)
      : link_(link), archive_(archive), order_(order), read_(read), range_(read.range) {}

  void fill(Batch& batch) {
    using bson::object;
    Window days{start_of_day(times().from), std::min(times().to, archive_.edge.before)};
    const auto& options = archive_.days.command_options;
    const auto nearest =
        bson::concat(options, object("sort", object("day", order_ == Order::asc ? 1 : -1),
                                     "projection", object("day", 1)));
    while (rows_.size() < read_.limit() && !has_dropped_) {
      const auto found = link_.find_one(archive_.companion(), filter_of_archive(days), nearest);
      if (!found) break;
      const auto day = found->view().date("day").value();
      link_.aggregate(archive_.companion(),
                      bson::array(object("$match", filter_of_archive({day, day + day_length}))),
                      options, std::bind_front(&SearchAcrossNodes::take_day, this),
                      archive_.days.sizes.get());
      days =
          days.within(order_ == Order::asc ? Window{.from = day + day_length} : Window{.to = day});
    }
    bool has_room = true;
    for (const auto& row : rows_) has_room = has_room && batch.add(read_, row);
    if (has_room && rows_.size() < read_.limit() && !has_dropped_) batch.mark_last();
  }

private:
  struct InOrder {
    bool operator()(bson::View a, bson::View b) const {
      const auto relation = compare(*a.find(id_field), *b.find(id_field));
      return order == Order::asc ? std::is_lt(relation) : std::is_gt(relation);
    }

    Order order;
  };

  Window times() const {
    const auto time_of = [](bson::View bound, Instant otherwise) {
      const auto id = (*bound.begin()).object_id();
      return id ? time_of_object_id(*id) : otherwise;
    };
    return {time_of(range_.low, first_time), time_of(range_.high, end_of_time) + Duration{1}};
  }

  bool take_day(bson::View stored) {
    link_.job().checkpoint();
    const auto range = range_;
    const auto day = StoredDay::decode(stored);
    const auto wanted = times();
    visit_packs(link_, archive_, day, wanted, order_, [&](ArchivedPack& pack) {
      return visit_rows(archive_, day, pack, range, wanted, order_, false,
                        [this](bson::View row, std::string_view /*json*/) { return add(row); });
    });
    return true;
  }

  /// False if the row comes after all that there is room for.
  bool add(bson::View row) {
    if (has_dropped_ && !rows_.key_comp()(row, *rows_.rbegin())) return false;
    bytes_ += rows_.emplace(row)->view().bytes().size();
    while (rows_.size() > read_.limit() || (rows_.size() > 2 && bytes_ > read_.size.bytes)) {
      const auto dropped = rows_.extract(std::prev(rows_.end()));
      bytes_ -= dropped.value().view().bytes().size();
      (order_ == Order::asc ? range_.high : range_.low) = range_.index->key_of(dropped.value());
      has_dropped_ = true;
    }
    return true;
  }

  Link& link_;
  const Archive& archive_;
  Order order_;
  const RangeRead& read_;
  /// It narrows as rows are dropped.
  KeyRange range_;
  std::multiset<bson::Document, InOrder> rows_{InOrder{order_}};
  std::size_t bytes_ = 0;
  bool has_dropped_ = false;
};

/// `documents` may be empty. Otherwise it has a batch for each read, beyond which no row is needed.
std::vector<Batch> read_archived(Link& link, const Archive& archive, Order order,
                                 std::span<const RangeRead> reads,
                                 std::span<const Batch> documents) {
  std::vector<Batch> batches(reads.size());
  std::vector<RangeSearch> searches;
  for (std::size_t i = 0; i < reads.size(); ++i) {
    const bool is_cut = !documents.empty() && !documents[i].is_last();
    if (is_cut && documents[i].empty()) continue;
    if (is_across_nodes(archive, reads[i].range)) {
      SearchAcrossNodes{link, archive, order, reads[i]}.fill(batches[i]);
      continue;
    }
    RangeSearch search{archive, order, reads[i], batches[i],
                       is_cut ? std::optional{documents[i].back()} : std::nullopt};
    if (search.is_needed()) {
      searches.push_back(std::move(search));
    } else {
      batches[i].mark_last();
    }
  }
  run_searches(link, archive, order, std::move(searches), batches);
  return batches;
}

/// As far as both reach. Of two with one place, it has the document.
Batch interleaved(const RangeRead& read, Order order, const Batch& documents,
                  const Batch& archived) {
  Batch batch;
  std::size_t i = 0;
  std::size_t j = 0;
  const auto next_of_both = [&] {
    if (i == documents.size()) return std::weak_ordering::greater;
    if (j == archived.size()) return std::weak_ordering::less;
    const auto& index = *read.range.index;
    return order == Order::asc ? index.compare(documents[i], archived[j])
                               : index.compare(archived[j], documents[i]);
  };
  for (bool has_room = true; has_room && batch.size() < read.size.rows;) {
    if ((i == documents.size() && !documents.is_last()) ||
        (j == archived.size() && !archived.is_last()))
      break;
    if (i == documents.size() && j == archived.size()) {
      batch.mark_last();
      break;
    }
    const auto relation = next_of_both();
    has_room = std::is_lteq(relation) ? batch.add(read, documents[i])
                                      : batch.add(read, archived[j], archived.json_of(j));
    if (std::is_lteq(relation)) ++i;
    if (std::is_gteq(relation)) ++j;
  }
  return batch;
}

Batch merged(const RangeRead& read, Order order, Batch documents, Batch archived) {
  const auto began = std::min(documents.began(), archived.began());
  if (documents.empty() && documents.is_last()) {
    documents = std::move(archived);
  } else if (!archived.empty() || !archived.is_last()) {
    documents = interleaved(read, order, documents, archived);
  }
  documents.set_began(began);
  return documents;
}

/// Reads the documents of a range that begins in the archive on a side thread, which saves a round
/// trip. The order matters only for a day with a seal, since no other can lose its documents within
/// `wait_for_grace`. Nothing if it must be read in order.
std::optional<Batch> try_read_side_by_side(Link& link, const Collection& collection,
                                           const Archive& archive, Order order,
                                           const RangeRead& read) {
  const auto& range = read.range;
  if (archive.edge.is_receding || is_across_nodes(archive, range) ||
      (read.size.archived_bytes == 0 && !link.database().side_threads().is_idle()) ||
      ArchivePlace::of(*archive.layout, order == Order::asc ? range.low : range.high).time >
          archive.edge.before)
    return std::nullopt;
  Batch archived;
  RangeSearch search{archive, order, read, archived, std::nullopt};
  if (!search.is_needed()) return std::nullopt;
  auto call = SideCall<std::vector<Batch>>::try_start(link, [collection, order, read](Link& own) {
    return read_ranges(own, collection, order, {&read, 1});
  });
  if (!call) return std::nullopt;
  bool has_met_seal = false;
  search.stop_at_seal(has_met_seal);
  run_searches(link, archive, order, {std::move(search)}, {&archived, 1});
  auto documents = call->get(link.job());
  if (has_met_seal || Clock::now() - archived.began() > write_grace)
    archived = std::move(read_archived(link, archive, order, {&read, 1}, documents).front());
  return merged(read, order, std::move(documents.front()), std::move(archived));
}

/// Passes the days in the archive that may have this `_id`. Nothing if none can.
std::optional<bson::Document> filter_of_days_with(const Archive& archive, const bson::Element& id) {
  using bson::object;
  const auto holder = object(id_field, id);
  // Unlike other values, objects are compared across the types of their members.
  if (!archive.layout->locates_by_id())
    return object("highest_id", object("$gte", holder), "lowest_id", object("$lte", holder));
  const auto location = archive.layout->locate(holder);
  if (!location.fits() || !archive.times().contains(location.time)) return std::nullopt;
  return object(id_field, day_id(location.node, location.time), "order", object("$exists", true));
}

std::optional<bson::Document> find_archived(Link& link, const Archive& archive,
                                            const bson::Element& id) {
  const auto filter = filter_of_days_with(archive, id);
  if (!filter) return std::nullopt;
  const auto location = archive.layout->locate(bson::object(id_field, id));
  const auto times = archive.layout->shape().time_field
                         ? Window{}
                         : Window{location.time, location.time + Duration{1}};
  std::optional<bson::Document> found;
  const auto look_in = [&](ArchivedPack& pack) {
    link.job().checkpoint();
    const auto row = pack.archived().any() ? pack.find_id(id) : std::nullopt;
    if (row && pack.archived()[*row]) found.emplace(pack.flat(*row));
    return !found;
  };
  link.aggregate(
      archive.companion(), bson::array(bson::object("$match", *filter)),
      archive.days.command_options,
      [&](bson::View stored) {
        return visit_packs(link, archive, StoredDay::decode(stored), times, Order::asc, look_in);
      },
      archive.days.sizes.get());
  return found;
}

}  // namespace

std::vector<Batch> read_with_archive(Link& link, const Collection& collection, Order order,
                                     std::span<const RangeRead> reads) {
  std::vector<Batch> batches;
  with_archive(link, collection, [&](const Archive* archive) {
    batches.clear();
    if (archive != nullptr && reads.size() == 1) {
      if (auto batch = try_read_side_by_side(link, collection, *archive, order, reads.front())) {
        batches.push_back(std::move(*batch));
        return;
      }
    }
    std::vector<Batch> archived;
    read_in_order(
        collection, archive,
        [&](const Collection& documents) { batches = read_ranges(link, documents, order, reads); },
        [&] { archived = read_archived(link, *archive, order, reads, batches); });
    for (std::size_t i = 0; i < archived.size(); ++i)
      batches[i] = merged(reads[i], order, std::move(batches[i]), std::move(archived[i]));
  });
  // Each of the two may have had no room for the ranges that the other has read.
  const auto is_unread = [](const Batch& batch) { return batch.empty() && !batch.is_last(); };
  if (reads.size() > 1 && std::ranges::all_of(batches, is_unread))
    batches.front() = std::move(read_with_archive(link, collection, order, reads.first(1)).front());
  return batches;
}

std::optional<bson::Document> find_with_archive(
    Link& link, const Collection& collection, const bson::Element& id,
    const std::function<std::optional<bson::Document>(const Collection&)>& find_document) {
  std::optional<bson::Document> found;
  with_archive(link, collection, [&](const Archive* archive) {
    found.reset();
    read_in_order(
        collection, archive,
        [&](const Collection& documents) {
          if (auto document = find_document(documents)) found = std::move(document);
        },
        [&] {
          if (!found) found = find_archived(link, *archive, id);
        });
  });
  return found;
}

}  // namespace riffle::store
