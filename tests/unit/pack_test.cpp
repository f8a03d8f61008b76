#include <bit>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <fmt/core.h>

#include "riffle/base/text.hpp"
#include "riffle/codec/data.hpp"
#include "riffle/codec/pack/builder.hpp"
#include "riffle/codec/pack/scanner.hpp"
#include "riffle/codec/pack/unpacker.hpp"
#include "riffle/codec/to_bson.hpp"

namespace riffle::codec {
namespace {

using namespace std::chrono_literals;

using PackedRows = std::vector<std::pair<bson::Document, Instant>>;

const std::vector<std::string> packed_keys{"_id", "nodeId", "a", "b", "a.b", "", "$%é", "c"};
const std::vector<std::string> packed_paths{"a", "b", "a.b", "a.b.c", "c.a", "$%é", "_id", "none"};

bson::Document from_json_text(std::string_view text) {
  json::Tree tree;
  tree.parse(text);
  return data_to_bson(tree.root(), {});
}

/// Documents with values of every BSON type, with keys that repeat, hold dots or are empty.
class RandomRows {
public:
  explicit RandomRows(std::uint64_t seed) : random_(seed) {
    for (const auto& value : rare_.view()) rare_values_.push_back(value);
  }

  /// Most rows have the keys and types of one of a few others, as a device's reports do.
  PackedRows rows() {
    const auto first_outline = random_();
    const auto outlines = 1 + below(std::size_t{1} << below(7));
    PackedRows rows(1 + below(std::size_t{1} << below(10)));
    for (auto& [document, time] : rows) {
      std::minstd_rand outline{first_outline + below(outlines) * 0x9E3779B9};
      time = time_ += Duration{below(3) * 1'000 + below(2) * below(50)};
      document = object(outline, 3);
    }
    return rows;
  }

  Filter filter(int depth = 2) {
    const std::vector<Scalar> operands{Number{std::int64_t{3}}, Number{2.5}, nullptr, true,
                                       Number{INT64_MAX},       "on",        "3",     time_};
    Filter filter;
    for (auto left = below(3); left > 0; --left) {
      const auto relation = static_cast<Relation>(below(static_cast<int>(Relation::exists) + 1));
      Condition condition{one_of(packed_paths), relation};
      for (auto more = relation == Relation::in ? below(4) : 1; more > 0; --more)
        condition.operands.push_back(relation == Relation::exists ? below(2) == 0
                                                                  : one_of(operands));
      filter.conditions.push_back(condition);
    }
    if (depth > 0 && below(3) == 0)
      filter.choices.push_back({this->filter(depth - 1), this->filter(depth - 1)});
    return filter;
  }

  std::size_t below(std::size_t bound) { return random_() % bound; }

private:
  template <class Item>
  const Item& one_of(const std::vector<Item>& items) {
    return items[below(items.size())];
  }

  bson::Document object(std::minstd_rand& outline, int depth) {
    bson::Builder members;
    for (auto left = outline() % 6; left > 0; --left) {
      const auto& key = packed_keys[outline() % packed_keys.size()];
      if (depth > 0 && outline() % 4 == 0) {
        members.add(key, object(outline, depth - 1));
      } else {
        const auto usual_kind = outline();
        add_any(members, key, below(40) == 0 ? random_() : usual_kind);
      }
    }
    return members.document();
  }

  void add_any(bson::Builder& members, std::string_view key, std::uint64_t kind) {
    const auto bits = random_() >> below(64);
    switch (kind % 12) {
      case 0: members.add(key, static_cast<std::int32_t>(below(7))); break;
      case 1: members.add(key, static_cast<double>(below(60)) / 10); break;
      case 2: members.add(key, static_cast<std::int32_t>(bits)); break;
      case 3: members.add(key, static_cast<std::int64_t>(below(2) == 0 ? bits : ~bits)); break;
      case 4: members.add(key, std::bit_cast<double>(~bits)); break;
      case 5: members.add(key, below(2) == 0); break;
      case 6: members.add(key, one_of<std::string>({"on", "off", "3", "", {'a', '\0'}})); break;
      case 7: members.add(key, fmt::format("n.{:010}", epoch_milliseconds(time_) / 1'000)); break;
      case 8: members.add(key, time_ + Duration{bits / 4}); break;
      case 9:
        members.add(key,
                    bson::ObjectId{fmt::format("{:é>4}{:08x}", "", bits).substr(below(5), 12)});
        break;
      case 10: members.add(key, bson::Timestamp{~bits}); break;
      default: members.add(key, one_of(rare_values_)); break;
    }
  }

  std::mt19937_64 random_;
  Instant time_{1'700'000'000s};
  bson::Document rare_ = from_json_text(R"({"a":null,"b":[],"c":[1,{"b":2}],"d":-0.0,
      "e":{"$numberDouble":"NaN"},"f":{"$numberDecimal":"3.00"},"g":{"$symbol":"on"},
      "h":{"$binary":{"base64":"AAE=","subType":"2"}},"i":{"$undefined":true},"j":{"$minKey":1},
      "k":{"$maxKey":1},"l":{"$regularExpression":{"pattern":"^a","options":"mi"}},
      "m":{"$code":"f"},"n":{"$code":"f","$scope":{"x":1}},"o":9223372036854775807,
      "p":{"$dbPointer":{"$ref":"c","$id":{"$oid":"5c0f21fe4f644bd639fbbde7"}}}})");
  std::vector<bson::Element> rare_values_;
};

bson::Document pack_of(const PackedRows& rows) {
  PackBuilder builder{usual_shape.shape};
  for (const auto& [document, time] : rows) builder.add(document, time);
  return builder.finish();
}

PackedRows rows_in(bson::View pack) {
  PackedRows rows;
  unpack(Pack{pack}, [&](bson::View document, Instant time) { rows.emplace_back(document, time); });
  return rows;
}

/// Without a pack.
Block block_of(const PackedRows& rows, const Filter& where, Window times) {
  Predicate predicate{where};
  BsonPathMatcher matcher{packed_paths};
  Block block{.columns = std::vector<Column>(packed_paths.size())};
  for (const auto& [document, time] : rows) {
    const Data data{document, usual_shape.shape};
    if (!times.contains(time) || !predicate.holds_for(data)) continue;
    block.times.push_back(time);
    for (const auto& match : data.match(matcher))
      add_value(block.columns[match.path], match.member, time, {true, true});
  }
  return block;
}

bool are_same_columns(const Column& a, const Column& b) {
  const auto are_same = [](const auto& one, const auto& other) {
    return one.value == other.value && one.time == other.time;
  };
  return a.times == b.times && a.values.nearest == b.values.nearest &&
         a.values.rests == b.values.rests && a.ignored == b.ignored &&
         std::ranges::equal(a.texts, b.texts, are_same) &&
         std::ranges::equal(a.occurrences, b.occurrences, are_same);
}

TEST_CASE("any documents come back from a pack byte for byte") {
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    const auto rows = RandomRows{seed}.rows();
    REQUIRE((rows_in(pack_of(rows)) == rows));
  }
}

TEST_CASE("a scan of a pack gives what its documents would, for any filter and times") {
  std::size_t rows_selected = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    RandomRows random{seed};
    const auto where = random.filter();
    // One scanner meets several packs, and must keep nothing of the last.
    PackScanner scanner{packed_paths, where, {true, true}};
    for (int pack = 0; pack < 3; ++pack) {
      const auto rows = random.rows();
      const auto some_time = [&] { return rows[random.below(rows.size())].second; };
      const auto times = random.below(2) == 0 ? Window{} : Window{some_time(), some_time()};
      const auto expected = block_of(rows, where, times);
      const auto stored = pack_of(rows);
      const auto& block = scanner.scan(stored, times);
      REQUIRE((block.times == expected.times));
      REQUIRE(std::ranges::equal(block.columns, expected.columns, are_same_columns));
      rows_selected += block.times.size();
    }
  }
  CHECK(rows_selected > 5'000);
}

TEST_CASE("a pack in which any byte has changed is damaged, or has lost nothing") {
  PackedRows rows;
  for (std::uint64_t seed = 0; rows.size() < 20 || rows.size() > 40; ++seed)
    rows = RandomRows{seed}.rows();
  const auto whole = pack_of(rows).release();
  std::size_t noticed = 0;
  for (std::size_t place = 0; place < whole.size(); ++place) {
    auto bytes = whole;
    bytes[place] = static_cast<char>(bytes[place] ^ (1 << (place % 8)));
    try {
      const auto back = rows_in(bson::View{bytes});
      REQUIRE((back == rows));
    } catch (const Damaged&) {
      ++noticed;
    }
  }
  // The others are the document's length, and the subtypes of its members.
  CHECK(noticed > whole.size() * 9 / 10);
}

TEST_CASE("a pack has the bytes that its documentation gives") {
  PackedRows rows;
  for (const int i : {0, 1, 2}) {
    const auto second = 1'714'564'800 + 60 * i;
    rows.emplace_back(bson::object("_id", fmt::format("a.{}", second), "t", (215 + i * i) / 10.0),
                      Instant{second * 1s});
  }
  const auto pack = pack_of(rows);
  std::string shown;
  for (const auto& member : pack.view())
    shown += fmt::format("{} {}\n", member.key(), to_hex(*member.binary()));
  CHECK(
      shown ==
      "pack 010380f8b4c0e663e0d40380020201035f69640102f18b58e40001740101dad359106032b5e833e3f561\n"
      "pack:outlines 0112090902035f696403017400000000\n"
      "pack:own:_id 0300060d000000612e0a0100020000\n"
      "pack:data:t 03ffff030001ae030102020c00\n");
}

TEST_CASE("any path makes a member's name that MongoDB can project, and is found in it again") {
  for (const std::string path : {"a", "a.b", "$x", "100%2e", "é\t", ""}) {
    const auto name = member_for_path("totals", path);
    CHECK(name.find_first_of(".$") == std::string::npos);
    CHECK(path_of_member("totals", name) == path);
    CHECK_FALSE(path_of_member("total", name));
  }
}

}  // namespace
}  // namespace riffle::codec
