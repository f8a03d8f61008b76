#include "store/storage/archive/write_archive.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "store/storage/archive/archived_pack.hpp"

namespace riffle::store {
namespace {

constexpr std::size_t days_in_lookup = 1'000;
/// Of the documents that are copied in one transaction.
constexpr std::size_t bytes_in_copy = 4 * mebibyte;

/// A write, and where its document belongs.
struct Placed {
  Write* write;
  Instant time;
};

/// Visits each day in the archive that writes lie in, with those in order of time.
void visit_days_of(Link& link, const Archive& archive, std::span<Write* const> writes,
                   bson::View projection,
                   const std::function<void(const StoredDay&, std::span<const Placed>)>& visit) {
  using bson::object;
  const auto& layout = *archive.layout;
  std::map<std::pair<std::string, Instant>, std::vector<Placed>> by_day;
  for (auto* write : writes) {
    if (write->outcome || write->report->time >= archive.edge.before) continue;
    auto location = layout.locate(layout.flatten(write->document));
    by_day[{std::move(location.node), start_of_day(location.time)}].push_back(
        {write, location.time});
  }
  const auto take = [&](bson::View stored) {
    const auto day = StoredDay::decode(stored);
    auto& placed = by_day.at({day.node, day.summary.day});
    std::ranges::sort(placed, {}, &Placed::time);
    visit(day, placed);
    return true;
  };
  for (auto next = by_day.begin(); next != by_day.end();) {
    bson::Builder ids;
    for (std::size_t n = 0; n < days_in_lookup && next != by_day.end(); ++n, ++next)
      ids.push(day_id(next->first.first, next->first.second));
    bson::Builder stages;
    stages.push(object(
        "$match", object(id_field, object("$in", ids.array()), "order", object("$exists", true))));
    if (!projection.empty()) stages.push(object("$project", projection));
    link.aggregate(archive.companion(), stages.array(), archive.days.command_options, take,
                   projection.empty() ? archive.days.sizes.get() : nullptr);
  }
}

/// A day that is damaged may have any time.
std::function<bool(Instant)> test_for_times(const StoredDay& day) try {
  if (day.has_own_pack()) {
    return [times = codec::Pack{day.pack}.times()](Instant time) {
      return std::ranges::binary_search(times, time);
    };
  }
  return [&packs = day.packs](Instant time) {
    const auto pack =
        std::ranges::upper_bound(packs, time, {}, [](const auto& each) { return each.times.to; });
    return pack != packs.end() && pack->times.contains(time);
  };
} catch (const Damaged&) {
  return [](Instant /*time*/) { return true; };
}

/// Reads only the pack of the first write, and takes those that it has looked for off the list.
void look_in_next_pack(Link& link, const Archive& archive, const StoredDay& day,
                       std::span<const Placed>& placed, const VisitArchived& visit) {
  const auto look_in = [&](ArchivedPack& pack) {
    const auto revision = filter_of_revision(day);
    for (; !placed.empty() && placed.front().time < pack.span().to; placed = placed.subspan(1)) {
      auto& write = *placed.front().write;
      const auto row = pack.find(archive.layout->flatten(write.document));
      if (row && pack.archived()[*row]) visit(write, {bson::Document{pack.stored(*row)}, revision});
    }
    return false;
  };
  const auto time = placed.front().time;
  const bool has_no_pack =
      visit_packs(link, archive, day, {time, time + Duration{1}}, Order::asc, look_in);
  if (has_no_pack) placed = placed.subspan(1);
}

}  // namespace

std::vector<Write*> writes_in_packs(Link& link, const Archive& archive,
                                    std::span<Write* const> writes) {
  std::vector<Write*> found;
  const auto heads = bson::object("node", 1, "day", 1, "packs", 1, codec::Pack::head_member, 1);
  visit_days_of(link, archive, writes, heads, [&](const StoredDay& day, auto placed) {
    const auto may_have = test_for_times(day);
    for (const auto& [write, time] : placed) {
      if (may_have(time)) found.push_back(write);
    }
  });
  return found;
}

void visit_archived(Link& link, const Archive& archive, std::span<Write* const> writes,
                    const VisitArchived& visit) {
  visit_days_of(link, archive, writes, {}, [&](const StoredDay& day, auto placed) {
    const auto fail_the_rest = [&placed](const Error& error) {
      for (const auto& each : placed) each.write->outcome = error;
    };
    try {
      while (!placed.empty()) look_in_next_pack(link, archive, day, placed, visit);
    } catch (const PackGone& gone) {
      const auto present = archive.find_day(link, day_id(day.node, day.summary.day));
      if (!present || present->archive->revision != day.archive->revision) throw;
      fail_the_rest(gone);
    } catch (const Damaged& damage) {
      fail_the_rest(damage);
    }
  });
}

// The write to each day makes this conflict with a `delete` of the report.
bool try_copy_out(Link& link, const Collection& collection, const Archive& archive,
                  std::span<const ArchivedReport> reports) try {
  using bson::object;
  while (!reports.empty()) {
    std::vector<bson::Document> documents;
    std::set<std::string_view> days;
    bson::Builder touches;
    for (std::size_t bytes = 0; !reports.empty() && bytes < bytes_in_copy;
         reports = reports.subspan(1)) {
      const auto& [stored, day] = reports.front();
      bytes += documents.emplace_back(stored).view().bytes().size() + day.view().bytes().size();
      if (days.insert(day.view().bytes()).second)
        touches.push(object("q", day, "u", object("$inc", object("copies", 1))));
    }
    MongoSession session{link, SessionMark::move};
    session.transact([&] {
      const auto command = object("update", archive.companion(), "updates", touches.array());
      if (session.write(command) != std::ssize(days))
        throw MongoError{ServerCode::no_matching_document, "the day has changed"};
      insert_documents(session, collection, documents);
    });
  }
  return true;
} catch (const MongoError& error) {
  if (!error.is(ServerCode::no_matching_document) && !error.is(ServerCode::duplicate_key)) throw;
  return false;
}

void insert_documents(MongoSession& session, const MongoCollection& collection,
                      std::span<const bson::Document> documents) {
  // They were stored once, and a validator may have come since. The option needs a privilege.
  const auto bypass = collection.listing.has_validator
                          ? bson::object("bypassDocumentValidation", true)
                          : bson::Document{};
  for (const auto& command : write_commands("insert", collection.name(), "documents", documents))
    session.write(bson::concat(command, collection.command_options, bypass));
}

}  // namespace riffle::store
