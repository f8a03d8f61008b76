// The writer of rows, which is built for speed, against one that is plain.

#include <bit>
#include <cmath>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>

#include "riffle/codec/pack/builder.hpp"
#include "riffle/codec/pack/row_printer.hpp"
#include "riffle/store/read/row_sink.hpp"
#include "support/plain_json.hpp"

namespace riffle {
namespace {

using testing::plain_json;

class RandomData {
public:
  std::uint64_t below(std::uint64_t end) { return random_() % end; }

  /// Mostly plain, and of every length around a word and around the writer's buffer.
  std::string text() {
    static const std::array<std::string, 9> specials{"\"",     "\\", "\n",   "\x01", "\x7F",
                                                     "\u0085", "é",  "\xFF", "😀"};
    std::string text(below(below(10) == 0 ? 600 : 20), 'x');
    for (auto& c : text) c = static_cast<char>('a' + below(26));
    while (below(4) == 0) text.insert(below(text.size() + 1), specials.at(below(specials.size())));
    return text;
  }

  double real() {
    if (below(5) == 0) return std::bit_cast<double>(random_());
    const auto reading = std::stod(
        fmt::format("{}{}e-{}", below(3) == 0 ? "-" : "", random_() >> below(64), below(9)));
    return below(10) == 0 ? std::nextafter(reading, 0) : reading;
  }

  bson::Document document(int depth, bool is_array = false) {
    bson::Builder members;
    for (auto count = below(9); count > 0; --count) {
      add_value(members, is_array ? members.next_index() : text(), depth);
    }
    return members.document();
  }

private:
  void add_value(bson::Builder& members, const std::string& key, int depth) {
    const auto integer = static_cast<std::int64_t>(random_()) >> below(64);
    switch (below(depth > 0 ? 11 : 9)) {
      case 0: members.add(key, text()); break;
      case 1: members.add_compact(key, integer); break;
      case 2: members.add(key, integer % 2 == 0); break;
      case 3: members.add(key, nullptr); break;
      case 4: members.add(key, Instant{Duration{integer}}); break;
      case 9: members.add(key, document(depth - 1).view()); break;
      case 10: members.add(key, bson::Array{document(depth - 1, true)}); break;
      default: members.add(key, real());
    }
  }

  std::mt19937_64 random_{3};
};

TEST_CASE("a row's JSON is that of a plain writer, byte for byte, in every layout") {
  const auto layout = store::make_layout(GENERATE(Shape{.precision = Precision::ms},
                                                  Shape{.layout = LayoutKind::index,
                                                        .precision = Precision::ms,
                                                        .time_field = "measureDate",
                                                        .time_type = TimeType::date},
                                                  Shape{.layout = LayoutKind::oid}));
  RandomData random;
  codec::Projection all{std::nullopt};
  std::string written;
  std::string expected;
  for (int round = 0; round < 1'500; ++round) {
    const auto data = random.document(2);
    const Instant time{std::chrono::seconds{random.below(4'000'000'000)}};
    const Report report{.node = round % 2 == 0 ? "pump-1" : "a \"b\".é",
                        .time = time,
                        .received = time + Duration{random.below(100'000)},
                        .data = std::string{data.view().bytes()}};
    const auto document = layout->to_document(report);
    json::Writer out{written};
    store::write_row(out, *layout, {document, layout->locate(document)}, all);
    expected += fmt::format(R"({}{{"key":{},"node":{},"time":{},"received":{},"data":{}}})",
                            expected.empty() ? "" : ",", plain_json(layout->key_of(document)),
                            plain_json(report.node), plain_json(report.time),
                            plain_json(report.received), plain_json(data.view()));
    REQUIRE(written == expected);
    if (round % 3 == 0) written = expected = "";
  }
}

TEST_CASE("a packed row is printed as its document is written, or not at all") {
  const auto layout = store::make_layout(GENERATE(
      Shape{}, Shape{.layout = LayoutKind::index, .time_field = "at", .time_type = TimeType::ms},
      Shape{.layout = LayoutKind::oid, .node_field = std::nullopt}));
  RandomData random;
  codec::Projection all;
  std::size_t printed = 0;
  for (int round = 0; round < 600; ++round) {
    const auto* const name = round % 9 == 0 ? "a \"b\".é" : "pump-1";
    const std::string node = layout->has_nodes() ? name : "";
    codec::PackBuilder builder{layout->shape()};
    for (int row = 0; row < 6; ++row) {
      const Instant time{std::chrono::seconds{1'700'000'000 + row}};
      const auto usual =
          bson::object("t", 0.5 * row, "in", bson::object("n", row, "none", bson::View{}));
      const auto data = row % 2 == 0 ? usual : random.document(2);
      const Report report{node, time, time + Duration{round}, std::string{data.view().bytes()}};
      builder.add(layout->to_document(report), time);
    }
    const auto stored = builder.finish();
    const codec::Pack pack{stored};
    codec::Unpacker unpacker{pack};
    codec::RowPrinter printer{unpacker, layout->shape(), node};
    for (std::size_t row = 0; row < pack.times().size(); ++row) {
      const auto document = unpacker.document_of(row);
      const auto found = printer.print(row, pack.times()[row]);
      if (!found) continue;
      ++printed;
      std::string written;
      json::Writer out{written};
      store::write_row(out, *layout, {document, layout->locate(document)}, all);
      REQUIRE(found->json == written);
      REQUIRE(layout->index().key_of(found->address) == layout->index().key_of(document));
    }
  }
  CHECK(printed > 600 * 3UL);
}

}  // namespace
}  // namespace riffle
