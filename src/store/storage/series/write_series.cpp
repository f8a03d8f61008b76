// A time-series collection has no unique index, so a resend is found by looking for it.

#include <algorithm>

#include <boost/container/small_vector.hpp>
#include <boost/scope/scope_exit.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "riffle/store/layout/fields.hpp"
#include "store/mongo/insert_claims.hpp"
#include "store/storage/bulk.hpp"
#include "store/storage/series/buckets.hpp"
#include "store/storage/series/series.hpp"

namespace riffle::store {
namespace {

/// Between two tries to claim an id that another commit has.
constexpr Duration wait_for_claim{20};

std::vector<Write*> joined(std::vector<Write*> some, const std::vector<Write*>& others) {
  some.insert(some.end(), others.begin(), others.end());
  return some;
}

/// After its insert: whether it is unknown if the report has been stored, or will be.
bool is_in_doubt(const Write* write) {
  if (!write->outcome) return true;
  const auto* error = std::get_if<Error>(&*write->outcome);
  return error != nullptr && error->retry();
}

Instant newest_time(const std::vector<Write*>& writes) {
  auto newest = first_time;
  for (const auto* write : writes) newest = std::max(newest, write->report->time);
  return newest;
}

/// One attempt at every write that has no outcome: a claim, a look, and an insert of what was not
/// found. Of writes with one `_id`, only the first is inserted, and the next round finds it for the
/// others. Those whose id another commit has claimed are left for a later round too.
class SeriesRound {
public:
  explicit SeriesRound(const Series& series) : series_(series) {}

  /// Returns whether some writes have to wait for another commit.
  bool run(std::span<Write> writes) {
    const auto firsts = group_by_id(writes);
    if (firsts.empty()) return false;
    auto& claims = series_.link.database().insert_claims();
    claims.end_finished(series_.link);
    InsertClaims::Claim claim{claims, ids_to_claim(firsts)};
    std::vector<Write*> fresh;
    std::vector<Write*> recent;
    for (std::size_t i = 0; const auto state : claim.states()) {
      if (state == InsertClaims::IdState::fresh) fresh.push_back(firsts[i]);
      if (state == InsertClaims::IdState::recent) recent.push_back(firsts[i]);
      ++i;
    }
    const auto missing = those_not_stored(fresh, recent);
    const boost::scope::scope_exit note_doubt{[&] {
      if (std::ranges::any_of(missing, is_in_doubt))
        claim.leave_in_doubt(series_.link.job().deadline());
    }};
    if (!missing.empty()) insert(missing, bson::object("comment", claim.comment()));
    return fresh.size() + recent.size() < firsts.size();
  }

private:
  /// Returns the first write of each `_id`.
  std::vector<Write*> group_by_id(std::span<Write> writes) {
    std::vector<Write*> firsts;
    unmatched_.reserve(writes.size());
    for (auto& write : writes) {
      if (!write.prepare(series_.layout)) continue;
      series_.collection.sizes->note(write.document.view().bytes().size());
      auto& of_id = unmatched_[write.id().value_bytes()];
      if (of_id.empty()) firsts.push_back(&write);
      of_id.push_back(&write);
    }
    return firsts;
  }

  std::vector<std::uint64_t> ids_to_claim(const std::vector<Write*>& writes) const {
    const std::hash<std::string_view> hash;
    const auto of_name = hash(series_.collection.name());
    std::vector<std::uint64_t> ids;
    ids.reserve(writes.size());
    for (const auto* write : writes) ids.push_back(of_name ^ hash(write->id().value_bytes()));
    return ids;
  }

  /// Returns the writes that have no stored copy, and settles the others.
  ///
  /// The bucket index is searched by the span that buckets had when the
  /// collection was looked up, so it can miss what was stored after a change of granularity. If
  /// this server stored that, it is among the `recent` writes, which do not rely on the index.
  std::vector<Write*> those_not_stored(const std::vector<Write*>& fresh,
                                       const std::vector<Write*>& recent) {
    auto& link = series_.link;
    const auto among_buckets = try_bucket_index(fresh);
    auto found = those_with_stored_ids(joined(among_buckets.value_or(fresh), recent));
    const bool waits_first = !found.empty() && !link.can_read_only_durable();
    if (waits_first) wait_for_write_concern(found);
    compare_with_stored(found, link.durable_read());
    remove_matched(found);
    // These have copies that are not durable yet, as after a timeout while secondaries lag.
    const bool waits_after = !found.empty();
    if (waits_after) compare_with_stored(found, link.durable_read_of_all());
    auto missing = joined(fresh, recent);
    remove_matched(missing);
    // Reading the bucket index has already checked the UUID, unless there was a wait since.
    const bool is_checked = among_buckets && !waits_first && !waits_after;
    if (!missing.empty() && !is_checked) series_.collection.check_still_there(link);
    return missing;
  }

  void remove_matched(std::vector<Write*>& writes) const {
    std::erase_if(writes,
                  [this](auto* write) { return !unmatched_.contains(write->id().value_bytes()); });
  }

  /// Writes that are no newer than the last insert are likely to be resends, for which the index
  /// would only add a round trip. Nor is it used once claims since the lookup may be forgotten.
  std::optional<std::vector<Write*>> try_bucket_index(const std::vector<Write*>& writes) const {
    const auto& collection = series_.collection;
    if (newest_time(writes) <= collection.newest_inserted->load() ||
        Clock::now() - collection.looked_up > InsertClaims::remembered_for) {
      return std::nullopt;
    }
    return writes_among_buckets(series_, writes);
  }

  /// A write that changes nothing still waits until all before it meets the write concern. This one
  /// goes to the shards of these nodes, and no document can pass its filter.
  void wait_for_write_concern(const std::vector<Write*>& writes) const try {
    std::vector<std::string> nodes;
    nodes.reserve(writes.size());
    for (const auto* write : writes) nodes.push_back(write->report->node);
    const NodeField field{series_.layout.shape()};
    const auto impossible = bson::object("$in", field.values_of(nodes), "$exists", false);
    series_.link.delete_many(series_.collection.name(), bson::object(field.path(), impossible), {});
  } catch (const MongoError& error) {
    // A role that may only insert has no way to wait.
    if (!error.is(ServerCode::unauthorized)) throw;
  }

  /// Asks for ids alone, which spares MongoDB unpacking the readings of every bucket.
  std::vector<Write*> those_with_stored_ids(const std::vector<Write*>& writes) const {
    const auto only_ids = [](const Probe& /*any*/) {
      return bson::object("$project", bson::object(id_field, 1));
    };
    std::vector<Write*> found;
    look_for(writes, only_ids, local_read(), [&](bson::View stored) {
      const auto id = stored.find(id_field);
      const auto of_id = id ? unmatched_.find(id->value_bytes()) : unmatched_.end();
      if (of_id != unmatched_.end()) found.push_back(of_id->second.front());
      return true;
    });
    return found;
  }

  void compare_with_stored(const std::vector<Write*>& writes, bson::View read_concern) {
    const auto with_their_ids = [](const Probe& probe) {
      bson::Builder ids;
      for (const auto* write : probe.writes) ids.push(write->id());
      return bson::object("$match", bson::object(id_field, bson::object("$in", ids.array())));
    };
    look_for(writes, with_their_ids, read_concern, std::bind_front(&SeriesRound::match, this),
             series_.collection.sizes.get());
  }

  /// Visits what `last_stage` makes of the documents at the writes' nodes and times.
  void look_for(const std::vector<Write*>& writes, bson::Document (*last_stage)(const Probe&),
                bson::View read_concern, const Link::Visit& visit,
                DocumentSizes* sizes = nullptr) const {
    const NodeField field{series_.layout.shape()};
    const auto pipeline_for = [&](const Probe& probe) {
      return bson::array(sort_backwards(field.path()),
                         series_.match(field.filter_of(probe.nodes), probe.times),
                         last_stage(probe));
    };
    run_probes(series_.link, series_.collection.name(), probes_for(writes), pipeline_for,
               read_concern, visit, sizes);
  }

  bool match(bson::View stored) {
    const auto of_id = unmatched_.find(stored.find(id_field)->value_bytes());
    if (of_id == unmatched_.end()) return true;
    for (auto* write : of_id->second) {
      series_.link.job().checkpoint();
      if (series_.layout.is_same_report(stored, write->document)) {
        settle(*write, Status::unchanged);
      } else {
        ++write->attempt;  // Another report has this id, so try the next one.
      }
    }
    unmatched_.erase(of_id);
    return true;
  }

  // MongoDB writes the buckets of an ordered insert together, which takes less time, and it refuses
  // only the document that is at fault. Of an unordered insert it refuses that one's neighbours
  // too. But mongos sends an ordered insert to one shard at a time, so there the unordered comes
  // first.
  void insert(std::vector<Write*> writes, bson::View options) const {
    auto& link = series_.link;
    const auto& collection = series_.collection;
    *collection.newest_inserted = newest_time(writes);
    if (link.server().kind == Server::Kind::router) {
      const auto errors = insert_each(link, collection, writes, Ordered::no, options);
      for (std::size_t i = 0; i < writes.size(); ++i) {
        if (!errors[i] || errors[i]->code() != Code::internal) conclude(*writes[i], errors[i]);
      }
      std::erase_if(writes, [](const auto* write) { return write->outcome.has_value(); });
    }
    const auto errors = insert_each(link, collection, writes, Ordered::yes, options);
    for (std::size_t i = 0; i < writes.size(); ++i) conclude(*writes[i], errors[i]);
  }

  void conclude(Write& write, const std::optional<MongoError>& error) const {
    if (error) {
      write.outcome = refusal(*error);
    } else {
      settle(write, Status::stored);
    }
  }

  void settle(Write& write, Status status) const {
    const auto& layout = series_.layout;
    write.outcome = Receipt{status, layout.key_of(layout.flatten(write.document))};
  }

  const Series& series_;
  /// The writes of each `_id` that no stored document has been seen to have.
  boost::unordered_flat_map<std::string_view, boost::container::small_vector<Write*, 1>> unmatched_;
};

}  // namespace

void write_series(const Series& series, std::span<Write> writes) {
  while (std::ranges::any_of(writes, [](const Write& write) { return !write.outcome; })) {
    if (SeriesRound{series}.run(writes)) series.link.job().sleep_for(wait_for_claim);
  }
}

}  // namespace riffle::store
