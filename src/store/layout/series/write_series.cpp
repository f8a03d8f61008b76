// A time-series collection has no unique index, so a resend is found by looking for it.

#include <algorithm>
#include <map>
#include <unordered_map>

#include <boost/container/small_vector.hpp>

#include "riffle/store/layout/fields/node_field.hpp"
#include "riffle/store/layout/range_commands.hpp"
#include "riffle/store/layout/series/series.hpp"
#include "riffle/store/write/attempt.hpp"
#include "riffle/store/write/bulk.hpp"
#include "riffle/store/write/stored_report.hpp"

namespace riffle::store {
namespace {

/// A node's reports that are further apart are looked for separately, so that MongoDB does not
/// unpack all that lies between them.
constexpr Duration longest_gap = std::chrono::hours{2};
/// Nodes whose reports begin and end this close together are looked for as one.
constexpr Duration alike_times = std::chrono::minutes{1};

/// Some writes, and where their first copies would be.
struct Probe {
  Window times;
  std::vector<std::string> nodes;
  std::vector<const Write*> writes;
};

std::vector<Probe> probes_by_node(std::vector<Write*> writes) {
  std::ranges::sort(writes, {},
                    [](auto* write) { return std::tie(write->report->node, write->report->time); });
  std::vector<Probe> probes;
  for (const auto* write : writes) {
    const auto& report = *write->report;
    if (probes.empty() || probes.back().nodes.front() != report.node ||
        report.time - probes.back().times.to > longest_gap) {
      probes.push_back({{.from = report.time}, {report.node}});
    }
    probes.back().times.to = report.time + Duration{1};
    probes.back().writes.push_back(write);
  }
  return probes;
}

std::vector<Probe> probes_for(std::vector<Write*> writes) {
  std::map<std::pair<std::int64_t, std::int64_t>, Probe> alike;
  for (auto& probe : probes_by_node(std::move(writes))) {
    const auto [from, to] = probe.times;
    const std::pair slots{from.time_since_epoch() / alike_times,
                          to.time_since_epoch() / alike_times};
    auto& joint = alike.try_emplace(slots, Probe{probe.times}).first->second;
    joint.times = {std::min(joint.times.from, from), std::max(joint.times.to, to)};
    joint.nodes.push_back(std::move(probe.nodes.front()));
    std::ranges::copy(probe.writes, std::back_inserter(joint.writes));
  }
  std::vector<Probe> probes;
  probes.reserve(alike.size());
  for (auto& [slots, probe] : alike) probes.push_back(std::move(probe));
  return probes;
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
    auto found = those_with_stored_ids(firsts);
    compare_with_stored(found, series_.link.durable_read());
    remove_met(found);
    // These have copies that are not durable yet, as after a timeout while secondaries lag.
    if (!found.empty()) compare_with_stored(found, series_.link.durable_read_of_all());
    remove_met(firsts);
    insert(std::move(firsts));
  }

private:
  static bson::Element id_of(const Write& write) { return *write.document.view().begin(); }

  void remove_met(std::vector<Write*>& writes) const {
    std::erase_if(writes,
                  [this](auto* write) { return !unmet_.contains(id_of(*write).value_bytes()); });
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
    auto& link = series_.link;
    const NodeField field{series_.layout.shape()};
    // Each insert leaves a dead index entry just below its bucket's live one. MongoDB would step
    // over all of those on its way forwards, and seeks past them on its way back.
    const auto backwards = bson::object("$sort", bson::object(field.path(), -1));
    std::vector<bson::Array> pipelines;
    for (const auto& probe : probes_for(writes)) {
      pipelines.push_back(bson::array(
          backwards, series_.match(field.filter_of(probe.nodes), probe.times), last_stage(probe)));
    }
    for (std::span rest{pipelines}; !rest.empty();) {
      const auto some = rest.first(std::min(rest.size(), ranges_in_one_union(link)));
      link.aggregate(series_.collection.name(), union_of(series_.collection, some), read_concern,
                     visit, sizes);
      rest = rest.subspan(some.size());
    }
  }

  bool meet(bson::View stored) {
    const auto rivals = unmet_.extract(stored.find(id_field)->value_bytes());
    if (!rivals) return true;
    const StoredReport report{series_.layout, stored, series_.link.limits().report_bytes};
    for (auto* write : rivals.mapped()) {
      series_.link.job().checkpoint();
      if (report.is_same_report(write->document)) {
        settle(*write, Status::unchanged);
      } else {
        ++write->attempt;  // Another report has this id, so try the next one.
      }
    }
    return true;
  }

  // MongoDB writes the buckets of an ordered insert together, which takes less time, and it refuses
  // only the document that is at fault. Of an unordered insert it refuses that one's neighbours
  // too. But mongos sends an ordered insert to one shard at a time, so there the unordered comes
  // first.
  void insert(std::vector<Write*> writes) const {
    if (writes.empty()) return;
    auto& link = series_.link;
    const auto& collection = series_.collection;
    collection.check_still_there(link);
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
  std::unordered_map<std::string_view, boost::container::small_vector<Write*, 1>> unmet_;
};

}  // namespace

void write_series(const Series& series, std::span<Write> writes) {
  while (std::ranges::any_of(writes, [](const Write& write) { return !write.outcome; })) {
    SeriesRound{series}.run(writes);
  }
}

}  // namespace riffle::store
