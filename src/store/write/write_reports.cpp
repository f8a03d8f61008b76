#include "riffle/store/write/write_reports.hpp"

#include <algorithm>
#include <memory_resource>
#include <ranges>
#include <unordered_map>

#include <fmt/core.h>

#include "riffle/store/write/bulk.hpp"

namespace riffle::store {
namespace {

/// A round settles nothing only after a hash collision, or a race with a delete.
constexpr int most_fruitless_rounds = 8;
constexpr std::size_t ids_per_query = 1'000;

/// The writes that have one `_id`, in order.
using Rivals = std::pmr::vector<Write*>;

/// A document that riffle made begins with its `_id`.
bson::Element id_in(bson::View document) { return *document.begin(); }

bool names_node(const bson::Element& field, const std::string& node) {
  const auto number = field.number();
  return number ? number->is_integer() && std::to_string(number->integer()) == node
                : field.text() == node;
}

bool has_own_field(bson::View data, const Shape& shape) {
  bool found = false;
  for (const auto& field : data) found |= shape.owns(field.key());
  return found;
}

void add_data(bson::Builder& document, const Report& report, const Shape& shape) {
  if (const bson::View data{report.data}; !has_own_field(data, shape)) {
    document.add_all(data);
    return;
  }
  for (const auto& field : bson::View{report.data}) {
    if (!shape.owns(field.key())) {
      document.add(field.key(), field);
    } else if (field.key() != shape.node_field || !names_node(field, report.node)) {
      throw bad_field(fmt::format("data.{}", field.key()),
                      "is one of the layout's own fields; give it another name");
    }
  }
}

bson::Document to_document(const Layout& layout, const Write& write) {
  const auto& report = *write.report;
  layout.check_node_given(!report.node.empty());
  if (layout.keeps_ties() && write.on_conflict != OnConflict::reject) {
    throw bad_field("on_conflict", "has no use in this layout, which keeps every report");
  }
  bson::Builder document;
  layout.add_address(document, report, write.attempt);
  document.add(received_field, report.received);
  add_data(document, report, layout.shape());
  return document.document();
}

/// Gives an unsettled write its document. False if it is settled, by that or before.
bool prepare(Write& write, const Layout& layout) {
  try {
    if (!write.outcome) write.document = to_document(layout, write);
  } catch (const Error& error) {
    write.outcome = error;
  }
  return !write.outcome;
}

std::size_t ids_in_one_query(Link& link, const Collection& collection) {
  return !collection.listing.clustered || link.server().bounds_each_range ? ids_per_query : 1;
}

Error refusal(const MongoError& error) {
  if (!error.is_fault_of_document()) return {error.code(), error.what()};
  // Only the words tell, since an insert gives this refusal a general code.
  if (std::string_view{error.what()}.find("prefixed field") != std::string_view::npos) {
    return {Code::unsupported,
            fmt::format("a key that begins with $ needs MongoDB 5.0 or later. {}", error.what()),
            "data"};
  }
  return {Code::bad_request, fmt::format("the report was refused by {}", error.what()), "data"};
}

/// One attempt at every write that has no outcome: an insert of all, a read of the documents
/// that were in the way, and an update of those that change.
class Round {
public:
  /// The time that it spends comparing is taken from `share`.
  Round(Link& link, const Collection& collection, Clock::duration& share)
      : link_(link), collection_(collection), layout_(*collection.layout), share_(share) {}

  void run(std::span<Write> writes) {
    groups_.reserve(writes.size());
    group_of_.reserve(writes.size());
    for (auto& write : writes) {
      if (prepare(write, layout_)) enter(write);
    }
    insert();
    const auto step = blocked_.size() > 1 ? ids_in_one_query(link_, collection_) : 1;
    for (std::size_t done = 0; done < blocked_.size() && has_share(); done += step) {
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

  bool has_share() const { return share_ > Clock::duration::zero(); }

  void enter(Write& write) {
    collection_.sizes->note(write.document.view().bytes().size());
    const auto [entry, is_new] = group_of_.emplace(id_in(write.document).bytes(), groups_.size());
    (is_new ? groups_.emplace_back() : groups_[entry->second]).push_back(&write);
  }

  void insert() {
    std::vector<bson::View> documents;
    documents.reserve(groups_.size());
    for (const auto& rivals : groups_) documents.push_back(rivals.front()->document);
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
    link_.find(collection_.name(), bson::object("$or", ranges.array()), link_.durable_read(),
               [this](bson::View stored) {
                 const auto group = group_of_.extract(stored.find(id_field)->bytes());
                 if (group) meet(stored, groups_[group.mapped()]);
                 return has_share();
               });
  }

  void meet(bson::View stored, std::span<Write* const> rivals) {
    const auto began = Clock::now();
    StoredReport slot{layout_, stored, link_.limits().report_bytes};
    Update update;
    for (auto* write : rivals) {
      if (Clock::now() - began >= share_) break;
      link_.check_wanted();
      try {
        const auto status = slot.apply(*write);
        status ? void(update.statuses.emplace_back(write, *status)) : void(++write->attempt);
        if (status == Status::updated && write->updates_alone) break;
      } catch (const Error& error) {
        write->outcome = error;
      }
    }
    share_ -= Clock::now() - began;
    if (auto command = slot.update()) {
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
    write.outcome = Receipt{status, layout_.key_of(id_in(write.document))};
  }

  Link& link_;
  const Collection& collection_;
  const Layout& layout_;
  Clock::duration& share_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::vector<Rivals> groups_{&arena_};
  std::pmr::unordered_map<std::string_view, std::size_t> group_of_{&arena_};
  std::vector<Write*> blocked_;
  std::vector<Update> updates_;
};

std::ptrdiff_t unsettled(std::span<Write> writes) {
  return std::ranges::count_if(writes, [](const Write& write) { return !write.outcome; });
}

void write_in_rounds(Link& link, const Collection& collection, std::span<Write> writes,
                     Clock::duration share) {
  auto left = unsettled(writes);
  for (int fruitless = 0; left > 0 && fruitless < most_fruitless_rounds;) {
    Round{link, collection, share}.run(writes);
    if (share <= Clock::duration::zero()) return;
    if (const auto before = std::exchange(left, unsettled(writes)); before == left) ++fruitless;
  }
  for (auto& write : writes) {
    if (write.outcome) continue;
    write.outcome = Error{Code::conflict, "a unique index of the collection refuses this report"};
  }
}

}  // namespace

void write_reports(Link& link, const std::string& collection, Use use, std::span<Write> writes,
                   Clock::duration share) {
  auto& catalog = link.database().catalog();
  const auto write_all = [&](const auto& found) { write_in_rounds(link, *found, writes, share); };
  try {
    catalog.with(link, collection, Use::write, write_all);
    return;
  } catch (const Error& error) {
    if (error.code() != Code::no_collection || use != Use::write_or_create) throw;
  }
  // No collection is created for reports that it would refuse.
  const auto layout = make_layout({});
  for (auto& write : writes) prepare(write, *layout);
  if (unsettled(writes) > 0) catalog.with(link, collection, use, write_all);
}

}  // namespace riffle::store
