#include <deque>
#include <random>
#include <set>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <fmt/core.h>

#include "riffle/engine/fleet/table.hpp"

namespace riffle::engine {
namespace {

using store::Change;
using store::NodeState;

const Shape indexed_shape{.layout = LayoutKind::index,
                          .precision = Precision::ms,
                          .time_field = std::string{default_time_field},
                          .time_type = TimeType::date};

store::CollectionPtr collection_with(const Shape& shape) {
  auto collection = std::make_shared<store::Collection>();
  collection->layout = store::make_layout(shape);
  return collection;
}

Nodes nodes_of(const NodeRuns& shared) {
  Nodes nodes;
  for (const auto run : shared.runs) {
    for (const auto& entry : run) nodes.emplace_back(entry.state.node());
  }
  return nodes;
}

TEST_CASE("an index keeps storage order, and what it has shared never changes") {
  auto shape = GENERATE(Shape{}, indexed_shape);
  if (shape.layout == LayoutKind::index && GENERATE(false, true))
    shape.node_type = NodeType::integer;
  const auto layout = store::make_layout(shape);
  const auto by_range = [&](const std::string& a, const std::string& b) {
    return std::is_lt(
        bson::compare(layout->range_of(a, {})->low.view(), layout->range_of(b, {})->low.view()));
  };
  std::mt19937 random{3};
  NodeIndex index{*layout};
  std::set<std::string, decltype(by_range)> model{by_range};
  std::vector<std::pair<NodeRuns, Nodes>> shares;
  for (int step = 0; step < 3'000; ++step) {
    auto node = std::to_string(static_cast<int>(random() % 1'500) - 300);
    if (shape.node_type == NodeType::string)
      node += std::array{"", "", "-", ".x", "é"}.at(random() % 5);
    const auto key = layout->sort_key(node).value();
    const auto place = index.find(key, node);
    REQUIRE(place.has_value() == model.contains(node));
    if (place) {
      index.remove(*place);
      model.erase(node);
    } else {
      index.insert(key, {NodeState::unread(node)}, {});
      model.insert(node);
    }
    if (step % 100 != 99) continue;
    const auto prefix = layout->sort_prefix(node.substr(0, random() % 3));
    Nodes expected;
    std::ranges::copy_if(model, std::back_inserter(expected),
                         [&](auto& each) { return layout->sort_key(each)->starts_with(prefix); });
    shares.emplace_back(index.share(prefix), expected);
  }
  CHECK(index.size() == model.size());
  for (const auto& [shared, expected] : shares) CHECK(nodes_of(shared) == expected);
}

/// A collection, its writers, a stream, and reads, each of which takes its time.
class Race {
public:
  Race(const Shape& shape, unsigned seed) : collection_(collection_with(shape)), random_(seed) {
    table_.apply_streamed({}, Clock::now());
    if (seed % 3 > 0) table_.keep_merges();
    if (seed % 2 == 0) table_.begin_load("");
    if (seed % 4 == 0) table_.complete_load("", Clock::now(), "");
  }

  void step() {
    const auto* node = names.at(random_() % names.size());
    switch (random_() % 13) {
      case 0: insert(node); break;
      case 1:
      case 2: insert_own(node); break;
      case 3: change(node, random_() % 2 == 0); break;
      case 4: erase_own(node); break;
      case 5:
      case 6: begin_read(node); break;
      case 7: deliver(random_() % 4); break;
      case 8: make_room(); break;
      default: go_on();
    }
  }

  /// Lets the writes and the stream end, but perhaps not the reads.
  void check() {
    while (unpublished_ > 0) go_on();
    deliver(stream_.size());
    for (const auto* node : names) check(node);
  }

  /// Our own delete counts at once, however far behind the stream is.
  void check_own_deletes() {
    for (const auto* node : names) {
      const auto state = table_.entry_of(node, {}).state;
      for (const auto report : state) {
        const auto is_stored =
            stored_[node].contains({report.time, layout().key_of(report.document)});
        REQUIRE((is_stored || !erased_by_us_.contains(report.document.bytes())));
      }
    }
  }

  std::size_t newest_checked = 0;
  std::size_t merges_checked = 0;

private:
  static constexpr std::array names{"a", "b"};
  static constexpr Duration lookback = std::chrono::seconds{25};

  /// By time and key.
  using Reports = std::map<std::pair<Instant, std::string>, bson::Document, std::greater<>>;

  const store::Layout& layout() const { return *collection_->layout; }

  bson::Document random_data() {
    bson::Builder data;
    const auto value = static_cast<std::int32_t>(random_() % 1'000);
    if (random_() % 2 == 0) data.add("x", value);
    const auto kind = random_() % 8;
    if (kind < 2) data.add("o", bson::object(kind == 0 ? "p" : "q", value));
    if (kind == 2) data.add("o", value);
    return data.document();
  }

  std::optional<Change> insert(const std::string& node) {
    const auto second = std::chrono::seconds{random_() % 40};
    const auto time =
        (random_() % 4 == 0 ? Instant{std::chrono::days{40'000}} : first_time) + second;
    auto document = layout().to_document({node, time, received_ += std::chrono::milliseconds{1},
                                          std::move(random_data()).release()});
    if (!stored_[node].try_emplace({time, layout().key_of(document)}, document).second)
      return std::nullopt;
    Change inserted{.node = node,
                    .time = time,
                    .report = std::make_shared<store::ReportEvent>(
                        store::ReportEvent{{std::move(document), {node, time}}})};
    stream_.emplace_back(Clock::now(), inserted);
    return inserted;
  }

  void insert_own(const std::string& node) {
    const auto began = Clock::now();
    const auto inserted = insert(node);
    if (!inserted) return;
    ++unpublished_;
    under_way_.emplace_back([this, began, inserted] {
      table_.apply_own({&*inserted, 1}, began);
      --unpublished_;
    });
  }

  void send(Change::Kind kind, const std::string& node, const Reports::key_type& place) {
    const auto now = Clock::now();
    if (!layout().locates_by_id())
      stream_.emplace_back(now, Change{.kind = kind, .key = place.second});
    if (layout().locates_by_id() || kind == Change::Kind::update)
      stream_.emplace_back(now, Change{kind, node, place.first});
  }

  void change(const std::string& node, bool is_erase) {
    auto& reports = stored_[node];
    if (reports.empty()) return;
    const auto report = std::next(reports.begin(), static_cast<int>(random_() % reports.size()));
    send(is_erase ? Change::Kind::erase : Change::Kind::update, node, report->first);
    if (is_erase) {
      reports.erase(report);
      return;
    }
    bson::Builder document;
    for (const auto& member : report->second.view()) {
      if (layout().shape().owns(member.key())) document.add(member.key(), member);
    }
    document.add_all(random_data());
    report->second = document.document();
  }

  void erase_own(const std::string& node) {
    if (random_() % 6 > 0) return;
    for (const auto& [place, document] : std::exchange(stored_[node], {})) {
      send(Change::Kind::erase, node, place);
      erased_by_us_.emplace(document.view().bytes());
    }
    const Change erased{.kind = Change::Kind::erase, .node = node, .has_later = true};
    table_.apply_own({&erased, 1}, Clock::now());
  }

  void deliver(std::size_t count) {
    std::vector<Change> changes;
    for (; changes.size() < count && !stream_.empty(); stream_.pop_front())
      changes.push_back(stream_.front().second);
    table_.apply_streamed(changes,
                          stream_.empty() ? Clock::now() : stream_.front().first - Duration{1});
  }

  /// As a read would find it, with or without the earlier reports.
  NodeState read(const std::string& node, bool is_for_merge) {
    NodeState::Builder state{layout().shape(), node, {.is_read = true}, wall_time()};
    for (const auto& [place, document] : stored_[node]) state.add({place.first, document});
    if (!is_for_merge) state.forget_up_to(wall_time());
    state.prune(SIZE_MAX);
    return state.build();
  }

  void begin_read(const std::string& node) {
    const auto began = Clock::now();
    table_.entry_of(node, {});
    under_way_.emplace_back([this, node, began] {
      under_way_.emplace_back(
          [this, began, found = NodeEntry{read(node, random_() % 2 == 0), began}] {
            table_.fill({&found, 1}, began);
          });
    });
  }

  void make_room() {
    if (random_() % 100 == 0) table_.forget_range("");
    if (random_() % 4 == 0 && table_.can_evict()) table_.evict();
  }

  void go_on() {
    if (under_way_.empty()) return;
    std::swap(under_way_[random_() % under_way_.size()], under_way_.back());
    const auto action = std::move(under_way_.back());
    under_way_.pop_back();
    action();
  }

  std::optional<bson::Document> merged(const NodeState& state) const {
    const Fields all;
    codec::MergedData data{all};
    const bool is_whole = state.walk_back(state.newest_at(wall_time()), lookback, [&](auto report) {
      data.add_earlier({report.document, layout().shape()}, report.time);
      return true;
    });
    bson::Builder document;
    data.add_values_to(document);
    return is_whole ? std::optional{bson::concat(document.view(), data.times())} : std::nullopt;
  }

  void check(const std::string& node) {
    const auto state = table_.entry_of(node, {}).state;
    if (!state.can_answer(wall_time())) return;
    NodeState::Builder all{layout().shape(), node, {.is_read = true}, wall_time()};
    for (const auto& [place, document] : stored_[node]) all.add({place.first, document});
    const auto truth = all.build();
    const auto newest = [](const NodeState& of, Instant at) {
      const auto report = of.newest_at(at);
      return report == NodeState::end() ? "" : (*report).document.bytes();
    };
    REQUIRE(state.has_reports() == truth.has_reports());
    for (const auto at :
         {wall_time(), std::min(state.knowledge().holds.to, end_of_time) - Duration{1}})
      REQUIRE(newest(state, at) == newest(truth, at));
    if (newest(state, wall_time()).empty()) return;
    ++newest_checked;
    if (const auto data = merged(state)) {
      REQUIRE(data == merged(truth));
      ++merges_checked;
    }
  }

  store::CollectionPtr collection_;
  std::mt19937 random_;
  FleetTable table_{collection_, Clock::now()};
  std::map<std::string, Reports> stored_;
  std::set<std::string, std::less<>> erased_by_us_;
  std::deque<std::pair<Clock::time_point, Change>> stream_;
  std::vector<std::function<void()>> under_way_;
  std::size_t unpublished_ = 0;
  /// Each report has its own, so that no two have the same bytes.
  Instant received_ = first_time;
};

TEST_CASE("whatever a table can answer is right, in any order of reads, writes and events") {
  const auto shape = GENERATE(Shape{}, indexed_shape);
  std::size_t newest_checked = 0;
  std::size_t merges_checked = 0;
  for (unsigned seed = 0; seed < 700; ++seed) {
    CAPTURE(shape.describe(), seed);
    Race race{shape, seed};
    for (int step = 0; step < 400; ++step) {
      race.step();
      race.check_own_deletes();
      if (step % 20 == 19) race.check();
    }
    newest_checked += race.newest_checked;
    merges_checked += race.merges_checked;
  }
  CHECK(newest_checked > 1'000);
  CHECK(merges_checked > 500);
}

TEST_CASE("the values of a merge are those of its merged data") {
  const std::vector<std::string> paths{"a", "a.b", "a.b.c", "x"};
  const auto number = bson::object("b", 1);
  const std::array reports{bson::object("a", 2), bson::object("a", number.view()),
                           bson::object("a", bson::object("b", bson::object("c", 3))),
                           bson::object("a", bson::object("d", 4), "x", 5)};
  const auto dotted = bson::object("a.b.c", 6);
  const Shape shape;
  std::mt19937 random{1};
  for (int round = 0; round < 200; ++round) {
    CAPTURE(round);
    const Fields all;
    codec::MergedData data{all};
    codec::MergedValues values{paths};
    for (int age = 0; age < 4; ++age) {
      const bool is_dotted = age == 3 && values.find(2) == nullptr;
      const codec::Data report{is_dotted ? dotted : reports.at(random() % reports.size()), shape};
      data.add_earlier(report, {});
      age == 0 ? values.start_with(report) : values.add_earlier(report);
    }
    bson::Builder merged;
    data.add_values_to(merged);
    codec::MergedValues expected{paths};
    expected.start_with({merged.view(), shape});
    for (std::size_t path = 0; path < paths.size(); ++path) {
      REQUIRE((values.find(path) == nullptr) == (expected.find(path) == nullptr));
      if (values.find(path) != nullptr)
        CHECK(values.find(path)->number() == expected.find(path)->number());
    }
  }
}

TEST_CASE("a read is fresh for its max_age, or for as long as a stream from before it is current") {
  using std::chrono::seconds;
  FleetTable table{collection_with({}), Clock::now()};
  const auto before_stream = Clock::now();
  table.apply_streamed({}, {});
  const auto read_at = Clock::now();
  const auto later = read_at + seconds{60};
  CHECK(table.trusted_from(later) == later);
  table.apply_streamed({}, later);
  CHECK(table.trusted_from(later) <= read_at);
  CHECK(table.trusted_from(later) > before_stream);
  CHECK(table.trusted_from(later + seconds{1}) > read_at);
  table.lose_stream();
  CHECK(table.trusted_from(later) == later);
}

}  // namespace
}  // namespace riffle::engine
