#pragma once

#include <functional>
#include <optional>

#include <boost/container_hash/hash.hpp>

#include "riffle/codec/pack/unpacker.hpp"
#include "store/storage/archive/archive.hpp"

namespace riffle::store {

/// One pack of a day in the archive. Its columns are decoded only once a row is asked for.
class ArchivedPack {
public:
  /// The document that has the pack must outlive it, and so must the archive.
  ArchivedPack(const Archive& archive, const StoredDay& day, bson::View holder);
  ArchivedPack(const ArchivedPack&) = delete;
  ArchivedPack& operator=(const ArchivedPack&) = delete;

  /// That of the document that has it.
  std::string_view id() const { return id_; }
  std::size_t size() const { return times().size(); }
  const std::vector<Instant>& times() const { return pack_.times(); }
  /// From its first row to just after its last.
  Window span() const { return {times().front(), times().back() + Duration{1}}; }
  /// The others are copies of documents.
  const RowSet& archived() const { return archived_; }

  // Both are valid until either is called again.
  bson::View stored(std::size_t row) { return unpacker().document_of(row); }
  bson::View flat(std::size_t row);

  const codec::Unpacker& columns() { return unpacker(); }

  /// The first row that does not come before an entry of this index.
  std::size_t lower_bound(const Index& index, bson::View entry);
  /// The row that has the place of this flat document.
  std::optional<std::size_t> find(bson::View document);
  std::optional<std::size_t> find_id(const bson::Element& id) const;

private:
  codec::Unpacker& unpacker() { return unpacker_ ? *unpacker_ : unpacker_.emplace(pack_); }

  const Layout& layout_;
  std::string_view id_;
  codec::Pack pack_;
  RowSet archived_;
  std::optional<codec::Unpacker> unpacker_;
  bson::Document flat_;
};

/// Gives the packs of a day in the archive, one at a time. The arguments must outlive it.
class DayPacks {
public:
  /// Some that do not overlap the times may be left out.
  DayPacks(Link& link, const Archive& archive, const StoredDay& day, Window times = {},
           Order order = Order::asc);

  /// Null at the end. It is valid until the next call. Throws PackGone or Damaged.
  ArchivedPack* next();

private:
  Link& link_;
  const Archive& archive_;
  const StoredDay& day_;
  /// The places in the day's `packs` of those that are left, the next one last.
  std::vector<std::size_t> left_;
  bool has_own_left_;
  bson::Document holder_;
  std::optional<ArchivedPack> pack_;
};

/// Shows that a new pack gives back what it was made of, before it takes the place of the only
/// copy.
class PackCheck {
public:
  void add(bson::View document) { boost::hash_combine(hash_, document.bytes()); }
  /// Throws `internal` if it does not. It then begins anew.
  void require_all_in(bson::View pack);

private:
  std::size_t hash_ = 0;
};

/// What to tell a user of a day whose archived rows cannot be read.
std::string describe_damage(const StoredDay& day);

/// Calls `visit` with each of those packs while it returns true, and returns whether it always did.
/// An error about damage names the day.
bool visit_packs(Link& link, const Archive& archive, const StoredDay& day, Window times,
                 Order order, const std::function<bool(ArchivedPack&)>& visit);

}  // namespace riffle::store
