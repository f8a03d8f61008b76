#include "store/storage/archive/archived_pack.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "riffle/base/text.hpp"

namespace riffle::store {

ArchivedPack::ArchivedPack(const Archive& archive, const StoredDay& day, bson::View holder)
    : layout_(*archive.layout),
      id_(holder.text(id_field)),
      pack_(holder),
      archived_(decode_archived_rows(holder, size())) {
  const auto seal = holder.find(sealed_for_member);
  if (day.archive->is_restored(archive.identity) ||
      (seal && bson::object(id_field, seal) != archive.identity))
    archived_.set();
}

bson::View ArchivedPack::flat(std::size_t row) {
  if (!layout_.is_nested()) return stored(row);
  flat_ = layout_.flatten(stored(row));
  return flat_;
}

std::size_t ArchivedPack::lower_bound(const Index& index, bson::View entry) {
  std::size_t low = 0;
  for (auto high = size(); low < high;) {
    const auto middle = low + (high - low) / 2;
    if (std::is_lt(compare(index.key_of(flat(middle)).view(), entry))) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

std::optional<std::size_t> ArchivedPack::find(bson::View document) {
  const auto ties = std::ranges::equal_range(times(), layout_.locate(document).time);
  if (ties.empty()) return std::nullopt;
  const auto& index = layout_.index();
  const std::size_t row = ties.size() == 1 ? ties.begin() - times().begin()
                                           : lower_bound(index, index.key_of(document));
  const bool is_found = row < size() && std::is_eq(index.compare(flat(row), document));
  return is_found ? std::optional{row} : std::nullopt;
}

std::optional<std::size_t> ArchivedPack::find_id(const bson::Element& id) const {
  const auto entry = std::ranges::find_if(
      pack_.entries(), [](const auto& each) { return each.is_own && each.path == id_field; });
  require_intact(entry != pack_.entries().end());
  codec::PackColumn column;
  column.open(pack_, *entry);
  const auto& ids = column.elements();
  for (std::size_t i = 0; i < column.size(); ++i) {
    const bool is_found = id.is(BSON_TYPE_OID) ? ids[i].object_id() == id.object_id()
                                               : std::is_eq(compare(ids[i], id));
    if (is_found) return column.row_of(i);
  }
  return std::nullopt;
}

DayPacks::DayPacks(Link& link, const Archive& archive, const StoredDay& day, Window times,
                   Order order)
    : link_(link), archive_(archive), day_(day), has_own_left_(day.has_own_pack()) {
  for (std::size_t number = 0; number < day.packs.size(); ++number) {
    if (day.packs[number].times.overlaps(times)) left_.push_back(number);
  }
  if (order == Order::asc) std::ranges::reverse(left_);
}

ArchivedPack* DayPacks::next() {
  pack_.reset();
  if (std::exchange(has_own_left_, false)) return &pack_.emplace(archive_, day_, day_.pack);
  while (!left_.empty()) {
    const auto id = bson::object(id_field, day_.pack_id(left_.back()));
    left_.pop_back();
    auto found = link_.find_one(archive_.companion(), id, archive_.days.command_options);
    if (!found) throw PackGone{describe_damage(day_)};
    holder_ = std::move(*found);
    // A `delete` may have left it no rows.
    if (holder_.view().find(codec::Pack::head_member))
      return &pack_.emplace(archive_, day_, holder_);
  }
  return nullptr;
}

void PackCheck::require_all_in(bson::View pack) {
  PackCheck unpacked;
  unpack(codec::Pack{pack}, [&](bson::View document, Instant /*time*/) { unpacked.add(document); });
  if (std::exchange(hash_, 0) != unpacked.hash_)
    throw Error{Code::internal, "a new pack does not give back its archived reports"};
}

std::string describe_damage(const StoredDay& day) {
  return fmt::format(
      "an archived pack of node {} for the day from {} is damaged or missing; restore the database "
      "from a backup, or delete that whole day",
      cite(day.node), to_text(day.summary.day));
}

bool visit_packs(Link& link, const Archive& archive, const StoredDay& day, Window times,
                 Order order, const std::function<bool(ArchivedPack&)>& visit) try {
  DayPacks packs{link, archive, day, times, order};
  while (auto* pack = packs.next()) {
    if (pack->span().overlaps(times) && !visit(*pack)) return false;
  }
  return true;
} catch (const PackGone&) {
  throw;
} catch (const Damaged&) {
  throw Damaged{describe_damage(day)};
}

}  // namespace riffle::store
