// A time-series collection has no unique index, so a resend is found by looking for it.

#include <algorithm>

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "riffle/store/layout/fields/node_field.hpp"
#include "riffle/store/layout/series/bucket_index.hpp"
#include "riffle/store/layout/series/probe.hpp"
#include "riffle/store/layout/series/series.hpp"
#include "riffle/store/write/attempt.hpp"
#include "riffle/store/write/bulk.hpp"
#include "riffle/store/write/stored_report.hpp"

namespace riffle::store {
namespace {

Instant newest_time(const std::vector<Write*>& writes) {
  auto newest = first_time;
  for (const auto* write : writes) newest = std::max(newest, write->report->time);
  return newest;
}

std::vector<bson::View> documents_of(const std::vector<Write*>& writes) {
  std::vector<bson::View> documents;
  documents.reserve(writes.size());
  for (const auto* write : writes) documents.push_back(write->document);
  return documents;
}

/// One attempt at every write that has no outcome: a look, and an insert of what was not found. Of
/// writes with one `_id`, only the first is inserted, and the next round finds it for the others.
class SeriesRound {
public:
  explicit SeriesRound(const Series& series) : series_(series) {}

  void run(std::span<Write> writes) {
    std::vector<Write*> firsts;
    unmet_.reserve(writes.size());
    for (auto& write : writes) {
      if (!prepare(write, series_.layout)) continue;
      series_.collection.sizes->note(write.document.view().bytes().size());
      auto& rivals = unmet_[id_of(write).value_bytes()];
      if (rivals.empty()) firsts.push_back(&write);
      rivals.push_back(&write);
    }
    if (firsts.empty()) return;
    const auto among_buckets = try_bucket_index(firsts);
    auto found = those_with_stored_ids(among_buckets ? *among_buckets : firsts);
    compare_with_stored(found, series_.link.durable_read());
    remove_met(found);
    // These have copies that are not durable yet, as after a timeout while secondaries lag.
    const bool must_wait = !found.empty();
    if (must_wait) compare_with_stored(found, series_.link.durable_read_of_all());
    remove_met(firsts);
    if (firsts.empty()) return;
    // Reading the bucket index makes the same check, but a wait outdates it.
    if (!among_buckets || must_wait) series_.collection.check_still_there(series_.link);
    insert(std::move(firsts));
  }

private:
  static bson::Element id_of(const Write& write) { return *write.document.view().begin(); }

  void remove_met(std::vector<Write*>& writes) const {
    std::erase_if(writes,
                  [this](auto* write) { return !unmet_.contains(id_of(*write).value_bytes()); });
  }

  /// Writes that are no newer than the last insert are likely to be resends, for which the index
  /// would only add a round trip.
  std::optional<std::vector<Write*>> try_bucket_index(const std::vector<Write*>& writes) const {
    if (newest_time(writes) <= series_.collection.newest_inserted->load()) return std::nullopt;
    return writes_among_buckets(series_, writes);
  }

  /// Asks for ids alone, which spares MongoDB unpacking the readings of every bucket.
  std::vector<Write*> those_with_stored_ids(const std::vector<Write*>& writes) const {
    const auto only_ids = [](const Probe& /*any*/) {
      return bson::object("$project", bson::object(id_field, 1));
    };
    std::vector<Write*> found;
    look_for(writes, only_ids, local_read(), [&](bson::View stored) {
      const auto id = stored.find(id_field);
      const auto rivals = id ? unmet_.find(id->value_bytes()) : unmet_.end();
      if (rivals != unmet_.end()) found.push_back(rivals->second.front());
      return true;
    });
    return found;
  }

  void compare_with_stored(const std::vector<Write*>& writes, bson::View read_concern) {
    const auto with_their_ids = [](const Probe& probe) {
      bson::Builder ids;
      for (const auto* write : probe.writes) ids.push(id_of(*write));
      return bson::object("$match", bson::object(id_field, bson::object("$in", ids.array())));
    };
    look_for(writes, with_their_ids, read_concern, std::bind_front(&SeriesRound::meet, this),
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

  bool meet(bson::View stored) {
    const auto rivals = unmet_.find(stored.find(id_field)->value_bytes());
    if (rivals == unmet_.end()) return true;
    const StoredReport report{series_.layout, stored, series_.link.limits().report_bytes};
    for (auto* write : rivals->second) {
      series_.link.job().checkpoint();
      if (report.is_same_report(write->document)) {
        settle(*write, Status::unchanged);
      } else {
        ++write->attempt;  // Another report has this id, so try the next one.
      }
    }
    unmet_.erase(rivals);
    return true;
  }

  // MongoDB writes the buckets of an ordered insert together, which takes less time, and it refuses
  // only the document that is at fault. Of an unordered insert it refuses that one's neighbours
  // too. But mongos sends an ordered insert to one shard at a time, so there the unordered comes
  // first.
  void insert(std::vector<Write*> writes) const {
    auto& link = series_.link;
    const auto& collection = series_.collection;
    *collection.newest_inserted = newest_time(writes);
    if (link.server().kind == Server::Kind::router) {
      const auto errors = insert_each(link, collection, documents_of(writes));
      for (std::size_t i = 0; i < writes.size(); ++i) {
        if (!errors[i] || errors[i]->code() != Code::internal) conclude(*writes[i], errors[i]);
      }
      std::erase_if(writes, [](const auto* write) { return write->outcome.has_value(); });
    }
    const auto errors = insert_each_in_order(link, collection, documents_of(writes));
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
  boost::unordered_flat_map<std::string_view, boost::container::small_vector<Write*, 1>> unmet_;
};

}  // namespace

void write_series(const Series& series, std::span<Write> writes) {
  while (std::ranges::any_of(writes, [](const Write& write) { return !write.outcome; })) {
    SeriesRound{series}.run(writes);
  }
}

}  // namespace riffle::store
