// A sweep goes backward, so that the first document that it meets of a node is the newest. It seeks
// the first few nodes, and then reads through small ones. From where they prove large, it has
// MongoDB skip from node to node.

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <ranges>
#include <utility>

#include "riffle/store/read/nodes.hpp"
#include "riffle/store/read/read_states.hpp"

namespace riffle::store {
namespace {

/// To skip to the next node costs as much as to read so many documents.
constexpr std::int64_t documents_in_skip = 80;
/// It seeks so many nodes before each try at reading through, so that a try costs little beside
/// them.
constexpr std::array<std::size_t, 2> nodes_before_tries{8, 32};
/// So many take under a millisecond to store.
constexpr std::size_t states_at_once = 1'000;
constexpr std::size_t skips_in_command = 1'000;
/// A command may skip past the end of a part, which is wasted, so each part gets only so many.
constexpr std::size_t most_skips_of_part = 40;
/// A skip costs MongoDB half as much if one command makes it from many places at once. So while
/// there are few parts, each that has proved long is divided.
constexpr std::size_t enough_parts = 100;
constexpr std::size_t nodes_of_long_part = 200;
constexpr std::size_t enough_cuts = 6;
constexpr std::size_t commands_side_by_side = 3;

/// Some nodes that are still to be read.
struct SweepPart {
  /// They precede this name, which need not be a node's. Absent at the start.
  std::optional<std::string> after;
  /// No sort key of theirs is lower.
  std::string lowest;
  /// How many it has given since it was last divided.
  std::size_t given = 0;
};

/// The next lower digit, or letter of the same case.
std::optional<char> lower_symbol(char symbol) {
  if ((!is_digit(symbol) && !is_letter(symbol)) || symbol == '0') return std::nullopt;
  return symbol == 'a' || symbol == 'A' ? '9' : static_cast<char>(symbol - 1);
}

/// Some names that lie below a node and above a sort key, by their sort keys. Each differs from the
/// node in one early place, so they tend to lie evenly among names of its kind.
std::map<std::string, std::string> names_between(const Layout& layout, const std::string& node,
                                                 const std::string& lowest) {
  const auto highest = layout.sort_key(node);
  std::map<std::string, std::string> names;
  for (std::size_t place = 0; place < node.size() && names.size() < enough_cuts; ++place) {
    for (auto name = node; const auto symbol = lower_symbol(name[place]);) {
      name[place] = *symbol;
      if (const auto key = layout.sort_key(name); key > lowest && key < highest)
        names.emplace(*key, name);
    }
  }
  return names;
}

/// One command, which skips on in some parts.
struct Skips {
  using Documents = std::vector<std::vector<bson::Document>>;

  std::vector<SweepPart> parts;
  std::function<Documents(Link&)> send;
  std::optional<SideCall<Documents>> call;
  Clock::time_point began = Clock::now();
};

class Sweep {
public:
  using Take = std::function<void(std::vector<NodeState>, Clock::time_point)>;

  Sweep(Link& link, const Collection& collection, std::string_view prefix,
        std::size_t earlier_bytes, const Take& take)
      : context_{&link, collection, Order::desc},
        prefix_(prefix),
        earlier_bytes_(earlier_bytes),
        take_(take) {}

  void run() {
    SweepPart rest;
    const auto tries = [&](std::size_t nodes) { return seek(rest, nodes) && read_through(rest); };
    if (std::ranges::all_of(nodes_before_tries, tries)) parts_.push_back(std::move(rest));
    while (!parts_.empty()) {
      for (std::size_t i = 0; i < parts_.size() && parts_.size() < enough_parts; ++i) {
        if (parts_[i].given >= nodes_of_long_part) divide(parts_[i]);
      }
      skip_on();
    }
    hand_on();
  }

private:
  Link& link() const { return *context_.link; }
  const Layout& layout() const { return context_.layout(); }

  NodeFinder finder_in(const SweepPart& part) const {
    NodeFinder finder{context_, prefix_};
    if (part.after) finder.start_past(*part.after);
    return finder;
  }

  /// For the only part. Returns whether it may have more.
  bool read_through(SweepPart& part) {
    RangeReader reader{context_, finder_in(part).rest()};
    ReadThroughCredit credit{documents_in_skip, documents_in_skip};
    // The state of a node that goes on from one batch to the next, or else just its name.
    auto begun = NodeState::unread("");
    std::optional<NodeState::Builder> state;
    Clock::time_point began;
    const auto settle = [&] {
      state->prune(earlier_bytes_);
      begun = state->build();
      state.emplace(layout().shape(), begun, wall_time());
    };
    while (!state || credit.documents() > 0 || !reader.needs_fetch()) {
      if (state && reader.is_at_end_of_batch()) settle();
      const BatchSize size{std::max<std::size_t>(credit.documents() / 2, 16), mebibyte / 2};
      const bool has_row = reader.advance(size);
      if (state && (!has_row || reader.row().location.node != begun.node())) {
        if (has_row && !reader.row().location.fits()) continue;
        state->prune(earlier_bytes_);
        add(state->build(), began);
        state.reset();
        credit.note_node();
      }
      if (!has_row) return false;
      if (credit.documents() > states_at_once) reader.prefetch(size);
      const auto& [document, location, is_placeholder, json] = reader.row();
      credit.note_unwanted(document);
      if (!location.fits()) continue;
      if (!state) {
        begun = NodeState::of(location.node, {.is_read = true});
        state.emplace(layout().shape(), begun, wall_time());
        began = reader.read_at();
      }
      state->add({location.time, document});
    }
    part.after = to_seek_.emplace_back(begun.node());
    return true;
  }

  void divide(SweepPart& part) {
    if (!first_key_) {
      const ReadContext forward{&link(), context_.collection, Order::asc};
      const auto first = NodeFinder{forward, prefix_}.next(1);
      first_key_ = first.empty() ? "" : layout().sort_key(first.front().location.node);
    }
    part.given = 0;
    for (const auto& [key, name] :
         names_between(layout(), *part.after, std::max(part.lowest, *first_key_)))
      parts_.push_back({name, std::exchange(part.lowest, key)});
  }

  void skip_on() {
    const auto most = std::min(skips_in_command, context_.collection.sizes->documents_in_reply());
    const auto parts_each =
        std::min({(parts_.size() - 1) / commands_side_by_side + 1, most, enough_parts});
    const auto count = std::min({most / parts_each, skipped_to_ + 4, most_skips_of_part});
    std::deque<Skips> round;
    while (!parts_.empty() && round.size() < commands_side_by_side) {
      auto& skips = round.emplace_back(next_skips(parts_each, count));
      if (!parts_.empty()) skips.call = SideCall<Skips::Documents>::try_start(link(), skips.send);
    }
    for (auto& [parts, send, call, began] : round | std::views::reverse) {
      const auto found = call ? call->get(link().job()) : send(link());
      for (std::size_t i = 0; i < parts.size(); ++i) {
        if (pass(parts[i], found[i], began) &&
            (!found[i].empty() || seek(parts[i], states_at_once)))
          parts_.push_back(std::move(parts[i]));
      }
    }
  }

  Skips next_skips(std::size_t parts, std::size_t count) {
    Skips skips;
    std::vector<bson::Document> starts;
    for (; !parts_.empty() && starts.size() < parts; parts_.pop_front()) {
      starts.push_back(layout().range_of(*parts_.front().after, {})->low);
      skips.parts.push_back(std::move(parts_.front()));
    }
    skips.send = [collection = context_.collection, nodes = layout().range_of_nodes(prefix_),
                  starts = std::move(starts), count](Link& own) {
      return collection.storage().last_documents(own, collection, nodes, starts, count);
    };
    return skips;
  }

  /// Moves a part past a node. False if that is none of its own.
  bool reach(SweepPart& part, const std::string& node) const {
    if (layout().sort_key(node) < part.lowest) return false;
    part.after = node;
    return true;
  }

  /// Returns whether the part may have more.
  bool pass(SweepPart& part, std::span<const bson::Document> documents, Clock::time_point began) {
    const auto now = wall_time();
    for (const bson::View document : documents) {
      const auto location = layout().locate(document);
      if (!reach(part, location.node)) return false;
      ++part.given;
      ++skipped_to_;
      if (!location.fits() || location.time > now) {
        to_seek_.push_back(location.node);
        continue;
      }
      NodeState::Builder state{layout().shape(), location.node, {.is_read = true}, now};
      add(state.build_with_newest({location.time, document}), began);
    }
    if (to_seek_.size() >= states_at_once) hand_on();
    return true;
  }

  /// Finds some nodes one by one, which also works where MongoDB cannot skip, or has stopped at a
  /// misfit. Returns whether the part may have more.
  bool seek(SweepPart& part, std::size_t count) {
    auto finder = finder_in(part);
    for (std::size_t found = 0; found < count;) {
      const auto entries = finder.next(count - found);
      if (entries.empty()) return false;
      for (const auto& entry : entries) {
        if (!reach(part, entry.location.node)) return false;
        to_seek_.push_back(entry.location.node);
      }
      found += entries.size();
    }
    if (to_seek_.size() >= states_at_once) hand_on();
    return true;
  }

  void add(NodeState state, Clock::time_point began) {
    bytes_ += state.bytes();
    states_.push_back(std::move(state));
    began_ = std::min(began_, began);
    if (states_.size() >= states_at_once || bytes_ > mebibyte) hand_on_states();
  }

  void hand_on_states() {
    link().job().checkpoint();
    take_(std::exchange(states_, {}), std::exchange(began_, Clock::time_point::max()));
    bytes_ = 0;
  }

  void hand_on() {
    const auto nodes = std::exchange(to_seek_, {});
    const auto spans = Selection{}.spans_of(nodes);
    for (std::span rest{spans}; !rest.empty();) {
      const auto fitting =
          context_.collection.sizes->documents_in_reply() / (NodeState::most_ahead + 1) + 1;
      const auto some = rest.first(std::min(rest.size(), fitting));
      rest = rest.subspan(some.size());
      const auto began = Clock::now();
      read_newest(link(), context_.collection, some, {wall_time()},
                  [&](std::size_t /*node*/, NodeState state) { add(std::move(state), began); });
    }
    hand_on_states();
  }

  ReadContext context_;
  std::string_view prefix_;
  std::size_t earlier_bytes_;
  const Take& take_;

  std::deque<SweepPart> parts_;
  /// Of the first node in the range, once that has been needed.
  std::optional<std::string> first_key_;
  std::size_t skipped_to_ = 0;
  /// The nodes whose last document was not enough.
  Nodes to_seek_;

  // What is still to be handed on.
  std::vector<NodeState> states_;
  std::size_t bytes_ = 0;
  Clock::time_point began_ = Clock::time_point::max();
};

}  // namespace

void sweep_states(Link& link, const Collection& collection, std::string_view prefix,
                  std::size_t earlier_bytes,
                  const std::function<void(std::vector<NodeState>, Clock::time_point)>& take) {
  Sweep{link, collection, prefix, earlier_bytes, take}.run();
}

}  // namespace riffle::store
