#include "riffle/store/storage/write_by_id.hpp"

#include <algorithm>
#include <map>
#include <memory_resource>
#include <ranges>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "riffle/codec/data.hpp"
#include "store/storage/archive/write_archive.hpp"
#include "store/storage/bulk.hpp"

namespace riffle::store {
namespace {

/// After so many rounds that settle nothing, a unique index must be in the way. Otherwise such a
/// round follows only a hash collision, or a race with a delete.
constexpr int most_fruitless_rounds = 8;
constexpr std::size_t ids_per_query = 1'000;

/// The writes that have one `_id`, in order.
using WritesOfId = std::pmr::vector<Write*>;

/// Of a BSON document without members.
constexpr std::size_t empty_document_bytes = 5;

std::vector<bson::Element> data_members(bson::View document, const Shape& shape) {
  std::vector<bson::Element> members;
  for (const auto& member : document) {
    if (!shape.owns(member.key())) members.push_back(member);
  }
  return members;
}

/// What `$mergeObjects` would give.
bson::Document overlay(bson::View base, bson::View top) {
  std::map<std::string_view, bson::Element> unplaced;
  for (const auto& member : top) unplaced.emplace(member.key(), member);
  bson::Builder result;
  for (const auto& member : base) {
    const auto newer = unplaced.extract(member.key());
    result.add(member.key(), newer ? newer.mapped() : member);
  }
  for (const auto& member : top) {
    if (unplaced.contains(member.key())) result.add(member.key(), member);
  }
  return result.document();
}

/// One attempt at every write that has no outcome: an insert of all, a read of the documents
/// that were in the way, and an update of those that change. A write whose `_id` may be archived is
/// inserted only once neither a document nor a pack has proved to have that.
class Round {
public:
  /// The time that it spends comparing is taken from `comparing_time`.
  Round(Link& link, const Collection& collection, Clock::duration& comparing_time)
      : link_(link),
        collection_(collection),
        layout_(*collection.layout),
        comparing_time_(comparing_time) {}

  void run(std::span<Write> writes) {
    groups_.reserve(writes.size());
    group_of_.reserve(writes.size());
    for (auto& write : writes) {
      if (write.prepare(layout_)) add_to_group(write);
    }
    std::vector<Write*> firsts;
    firsts.reserve(groups_.size());
    for (const auto& of_id : groups_) firsts.push_back(of_id.front());
    with_archive(link_, collection_, [&](const Archive* archive) {
      if (archive != nullptr) compare_with_archive(*archive, firsts);
    });
    if (has_time()) read_and_compare(insert(firsts), link_.durable_read());
    update();
  }

private:
  struct Update {
    bson::Document command;
    /// What each write's status will be once the update is durable.
    std::vector<std::pair<Write*, Status>> statuses;
  };

  bool has_time() const { return comparing_time_ > Clock::duration::zero(); }

  void add_to_group(Write& write) {
    ++writes_;
    collection_.sizes->note(write.document.view().bytes().size());
    const auto [entry, is_new] = group_of_.emplace(write.id().bytes(), groups_.size());
    (is_new ? groups_.emplace_back() : groups_[entry->second]).push_back(&write);
  }

  /// Whether it has yet to be compared with a stored report.
  bool is_open(const Write* first) const {
    return !first->outcome && group_of_.contains(first->id().bytes());
  }

  /// Takes the writes that it has dealt with out of the list.
  void compare_with_archive(const Archive& archive, std::vector<Write*>& firsts) {
    const auto is_done = [this](const Write* first) { return !is_open(first); };
    std::erase_if(firsts, is_done);
    auto packed = writes_in_packs(link_, archive, firsts);
    if (packed.empty()) return;
    read_and_compare(packed, link_.durable_read_of_all());
    std::erase_if(packed, is_done);

    std::vector<ArchivedReport> changed;
    std::vector<Update> updates;
    const auto compare = [&](const Write& first, ArchivedReport report) {
      const auto& of_id = groups_[group_of_.extract(first.id().bytes()).mapped()];
      if (compare_with(report.stored, of_id, updates)) changed.push_back(std::move(report));
    };
    if (has_time()) visit_archived(link_, archive, packed, compare);
    if (try_copy_out(link_, collection_, archive, changed))
      std::ranges::move(updates, std::back_inserter(updates_));
    std::erase_if(firsts, is_done);
  }

  /// Returns those whose `_id` is taken.
  std::vector<Write*> insert(std::span<Write* const> firsts) {
    std::vector<Write*> blocked;
    const auto errors = insert_each(link_, collection_, firsts, Ordered::no);
    const bool has_repeats = writes_ > groups_.size();
    for (std::size_t i = 0; i < firsts.size(); ++i) {
      auto& first = *firsts[i];
      if (!errors[i]) {
        settle(first, Status::stored);
        if (!has_repeats) continue;
        const std::span of_id{groups_[group_of_.at(first.id().bytes())]};
        if (of_id.size() > 1) compare_with(first.document, of_id.subspan(1), updates_);
      } else if (errors[i]->is(ServerCode::duplicate_key)) {
        blocked.push_back(&first);
      } else {
        first.outcome = refusal(*errors[i]);
      }
    }
    return blocked;
  }

  void read_and_compare(std::span<Write* const> firsts, bson::View read_concern) {
    const auto step = firsts.size() > 1 && collection_.seeks_for_each_or(link_) ? ids_per_query : 1;
    for (std::size_t done = 0; done < firsts.size() && has_time(); done += step)
      read_some(firsts.subspan(done, std::min(step, firsts.size() - done)), read_concern);
  }

  // Unsorted ranges on purpose: with `$in`, MongoDB scans a whole clustered collection.
  void read_some(std::span<Write* const> blocked, bson::View read_concern) {
    bson::Builder ranges;
    for (const auto* write : blocked) {
      const auto id = write->id();
      ranges.push(bson::object(id_field, bson::object("$gte", id, "$lte", id)));
    }
    const auto options = bson::concat(read_concern, collection_.command_options);
    link_.find(collection_.name(), bson::object("$or", ranges.array()), options.view(),
               [this](bson::View stored) {
                 const auto group = group_of_.extract(stored.find(id_field)->bytes());
                 if (group) compare_with(stored, groups_[group.mapped()], updates_);
                 return has_time();
               });
  }

  /// Returns whether it has added an update.
  bool compare_with(bson::View stored, std::span<Write* const> of_id,
                    std::vector<Update>& updates) {
    const auto began = Clock::now();
    StoredReport report{layout_, stored, link_.limits().report_bytes};
    Update update;
    for (auto* write : of_id) {
      if (Clock::now() - began >= comparing_time_) break;
      link_.job().checkpoint();
      try {
        const auto status = report.apply(*write);
        if (status) {
          update.statuses.emplace_back(write, *status);
        } else {
          ++write->attempt;  // Another report has this id, so try the next one.
        }
        if (status == Status::updated && write->updates_alone) break;
      } catch (const Error& error) {
        write->outcome = error;
      }
    }
    comparing_time_ -= Clock::now() - began;
    if (auto command = report.update()) {
      update.command = std::move(*command);
      updates.push_back(std::move(update));
      return true;
    }
    for (const auto& [write, status] : update.statuses) settle(*write, status);
    return false;
  }

  void update() {
    std::vector<bson::View> commands;
    commands.reserve(updates_.size());
    for (const auto& update : updates_) commands.push_back(update.command);
    const auto errors = update_each(link_, collection_, commands);
    for (std::size_t i = 0; i < updates_.size(); ++i) {
      // The report is gone, so its writes begin again in the next round.
      if (errors[i] && errors[i]->is(ServerCode::no_matching_document)) continue;
      const auto& statuses = updates_[i].statuses;
      for (const auto& [write, status] : statuses) {
        if (!errors[i]) {
          settle(*write, status);
        } else if (errors[i]->retry() || (status == Status::updated && is_one_change(statuses))) {
          write->outcome = refusal(*errors[i]);
        } else {
          write->updates_alone = true;
        }
      }
    }
  }

  static bool is_one_change(const auto& statuses) {
    return std::ranges::count(statuses | std::views::values, Status::updated) == 1;
  }

  void settle(Write& write, Status status) const {
    write.outcome = Receipt{status, layout_.key_of(write.document)};
  }

  Link& link_;
  const Collection& collection_;
  const Layout& layout_;
  Clock::duration& comparing_time_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::vector<WritesOfId> groups_{&arena_};
  std::pmr::unordered_map<std::string_view, std::size_t> group_of_{&arena_};
  std::size_t writes_ = 0;
  std::vector<Update> updates_;
};

std::ptrdiff_t unsettled(std::span<Write> writes) {
  return std::ranges::count_if(writes, [](const Write& write) { return !write.outcome; });
}

}  // namespace

StoredReport::StoredReport(const Layout& layout, bson::View stored, std::size_t report_bytes)
    : layout_(layout),
      report_bytes_(report_bytes),
      document_(stored),
      first_arrival_(stored.date(received_field)) {}

std::optional<Status> StoredReport::apply(const Write& write) {
  if (layout_.id_is_address() && write.on_conflict == OnConflict::merge) {
    return merge(write.document) ? Status::updated : Status::unchanged;
  }
  // Unless the `_id` is the address, it holds the arrival id, so a report with both is a resend.
  const bool may_be_resend = !layout_.id_is_address() || !write.report->arrival_id;
  if (may_be_resend && layout_.is_same_report(with_merges(), write.document))
    return Status::unchanged;
  if (!layout_.id_is_address()) return std::nullopt;

  if (write.on_conflict == OnConflict::replace) {
    replace(write.document);
    return Status::updated;
  }
  throw Error{Code::conflict,
              fmt::format("{} already holds {}; send on_conflict replace or merge, or "
                          "keep both in a collection defined with precision ms or layout index",
                          cite(document_.view().text(id_field)),
                          may_be_resend ? "other data"
                                        : "a report, and one without a time is never a resend")};
}

// `$literal` keeps keys with dots and dollars as they are. MongoDB does the merging, so that
// merges from two servers both take effect.
std::optional<bson::Document> StoredReport::update() const {
  const auto merged = merged_fields();
  if (!replaced_ && merged.view().empty()) return std::nullopt;
  const auto content =
      replaced_
          ? bson::object("$literal", with_merges())
          : bson::object("$mergeObjects", bson::array("$$ROOT", bson::object("$literal", merged)));
  // A report that was deleted and put again has the same `_id`, but another time of arrival.
  bson::Builder filter;
  filter.add(id_field, document_.view().find(id_field));
  if (first_arrival_) filter.add(received_field, *first_arrival_);
  return bson::object("q", filter.view(), "u", bson::array(bson::object("$replaceWith", content)));
}

void StoredReport::replace(bson::View offered) {
  const auto first_arrival = document_.view().find(received_field);
  document_ = overlay(offered, bson::object(received_field, first_arrival));
  replaced_ = true;
  fields_.clear();
  places_.clear();
  field_bytes_ = 0;
}

bool StoredReport::merge(bson::View offered) {
  if (fields_.empty()) {
    for (const auto& member : data_members(document_, layout_.shape())) set(member, false);
  }
  const auto members = data_members(offered, layout_.shape());
  if (std::ranges::all_of(members, [this](auto& member) { return has_value_of(member); }))
    return false;

  auto bytes = empty_document_bytes + field_bytes_;
  for (const auto& member : members) {
    bytes += member.bytes().size();
    if (const auto* earlier = find(member.key())) bytes -= earlier->bytes().size();
  }
  if (bytes > report_bytes_) {
    throw Error{Code::too_large,
                fmt::format("the merged data would pass the limit of {} bytes", report_bytes_),
                "data"}
        .at_limit("report_bytes");
  }
  for (const auto& member : members) set(member, true);
  return true;
}

void StoredReport::set(const bson::Element& element, bool is_merged) {
  field_bytes_ += element.bytes().size();
  const auto [place, is_new] = places_.try_emplace(element.key(), fields_.size());
  if (is_new) {
    fields_.push_back({element, is_merged});
  } else {
    field_bytes_ -= fields_[place->second].element.bytes().size();
    fields_[place->second] = {element, is_merged};
  }
}

const bson::Element* StoredReport::find(std::string_view key) const {
  const auto place = places_.find(key);
  return place == places_.end() ? nullptr : &fields_[place->second].element;
}

bool StoredReport::has_value_of(const bson::Element& offered) const {
  const auto canonical = [this](const bson::Element& element) {
    return codec::Data{bson::object(element.key(), element), layout_.shape()}.canonical();
  };
  const auto* own = find(offered.key());
  return own != nullptr &&
         (own->bytes() == offered.bytes() || canonical(*own) == canonical(offered));
}

bson::Document StoredReport::merged_fields() const {
  bson::Builder merged;
  for (const auto& [element, is_merged] : fields_) {
    if (is_merged) merged.add(element.key(), element);
  }
  return merged.document();
}

bson::Document StoredReport::with_merges() const {
  return fields_.empty() ? document_ : overlay(document_, merged_fields());
}

void write_by_id(Link& link, const Collection& collection, std::span<Write> writes,
                 Clock::duration comparing_time) {
  auto left = unsettled(writes);
  for (int fruitless = 0; left > 0 && fruitless < most_fruitless_rounds;) {
    Round{link, collection, comparing_time}.run(writes);
    if (comparing_time <= Clock::duration::zero()) return;
    const auto before = std::exchange(left, unsettled(writes));
    if (left == before) ++fruitless;
  }
  for (auto& write : writes) {
    if (write.outcome) continue;
    write.outcome = Error{Code::conflict, "a unique index of the collection refuses this report"};
  }
}

}  // namespace riffle::store
