#include "riffle/store/write/write_by_id.hpp"

#include <algorithm>
#include <memory_resource>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "riffle/store/write/attempt.hpp"
#include "riffle/store/write/bulk.hpp"

namespace riffle::store {
namespace {

/// A round settles nothing only after a hash collision, or a race with a delete.
constexpr int most_fruitless_rounds = 8;
constexpr std::size_t ids_per_query = 1'000;

/// The writes that have one `_id`, in order.
using WritesOfId = std::pmr::vector<Write*>;

/// A document that riffle made begins with its `_id`.
bson::Element id_in(bson::View document) { return *document.begin(); }

/// One attempt at every write that has no outcome: an insert of all, a read of the documents
/// that were in the way, and an update of those that change.
class Round {
public:
  /// The time that it spends comparing is taken from `comparing_time`.
  Round(Link& link, const MongoCollection& collection, const Layout& layout,
        const TakenIdRule& on_taken_id, Clock::duration& comparing_time)
      : link_(link),
        collection_(collection),
        layout_(layout),
        on_taken_id_(on_taken_id),
        comparing_time_(comparing_time) {}

  void run(std::span<Write> writes) {
    groups_.reserve(writes.size());
    group_of_.reserve(writes.size());
    for (auto& write : writes) {
      if (prepare(write, layout_)) enter(write);
    }
    insert();
    const auto step =
        blocked_.size() > 1 && collection_.seeks_for_each_or(link_) ? ids_per_query : 1;
    for (std::size_t done = 0; done < blocked_.size() && has_time(); done += step) {
      meet_stored(std::span{blocked_}.subspan(done, std::min(step, blocked_.size() - done)));
    }
    update();
  }

private:
  struct Update {
    bson::Document command;
    /// What each write's status will be once the update is durable.
    std::vector<std::pair<Write*, Status>> statuses;
  };

  bool has_time() const { return comparing_time_ > Clock::duration::zero(); }

  void enter(Write& write) {
    collection_.sizes->note(write.document.view().bytes().size());
    const auto [entry, is_new] = group_of_.emplace(id_in(write.document).bytes(), groups_.size());
    (is_new ? groups_.emplace_back() : groups_[entry->second]).push_back(&write);
  }

  void insert() {
    std::vector<bson::View> documents;
    documents.reserve(groups_.size());
    for (const auto& of_id : groups_) documents.push_back(of_id.front()->document);
    const auto errors = insert_each(link_, collection_, documents);
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      auto& first = *groups_[i].front();
      if (!errors[i]) {
        settle(first, Status::stored);
        if (groups_[i].size() > 1) meet(first.document, std::span{groups_[i]}.subspan(1));
      } else if (errors[i]->is(ServerCode::duplicate_key)) {
        blocked_.push_back(&first);
      } else {
        first.outcome = refusal(*errors[i]);
      }
    }
  }

  // Unsorted ranges on purpose: with `$in`, MongoDB scans a whole clustered collection.
  void meet_stored(std::span<Write* const> blocked) {
    bson::Builder ranges;
    for (const auto* write : blocked) {
      const auto id = id_in(write->document);
      ranges.push(bson::object(id_field, bson::object("$gte", id, "$lte", id)));
    }
    bson::Builder options;
    options.add_all(link_.durable_read());
    options.add_all(collection_.command_options);
    link_.find(collection_.name(), bson::object("$or", ranges.array()), options.view(),
               [this](bson::View stored) {
                 const auto group = group_of_.extract(stored.find(id_field)->bytes());
                 if (group) meet(stored, groups_[group.mapped()]);
                 return has_time();
               });
  }

  void meet(bson::View stored, std::span<Write* const> of_id) {
    const auto began = Clock::now();
    StoredReport report{layout_, stored, link_.limits().report_bytes};
    Update update;
    for (auto* write : of_id) {
      if (Clock::now() - began >= comparing_time_) break;
      link_.job().checkpoint();
      try {
        const auto status = on_taken_id_(report, *write);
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
      updates_.push_back(std::move(update));
    } else {
      for (const auto& [write, status] : update.statuses) settle(*write, status);
    }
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
  const MongoCollection& collection_;
  const Layout& layout_;
  const TakenIdRule& on_taken_id_;
  Clock::duration& comparing_time_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::vector<WritesOfId> groups_{&arena_};
  std::pmr::unordered_map<std::string_view, std::size_t> group_of_{&arena_};
  std::vector<Write*> blocked_;
  std::vector<Update> updates_;
};

std::ptrdiff_t unsettled(std::span<Write> writes) {
  return std::ranges::count_if(writes, [](const Write& write) { return !write.outcome; });
}

}  // namespace

void write_by_id(Link& link, const MongoCollection& collection, const Layout& layout,
                 const TakenIdRule& on_taken_id, std::span<Write> writes,
                 Clock::duration comparing_time) {
  auto left = unsettled(writes);
  for (int fruitless = 0; left > 0 && fruitless < most_fruitless_rounds;) {
    Round{link, collection, layout, on_taken_id, comparing_time}.run(writes);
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
