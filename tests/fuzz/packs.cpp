// Any documents come back from a pack, and no bytes make a reader of summaries crash.

#include <bit>

#include <fmt/core.h>

#include "codec/pack/format.hpp"
#include "fuzz/target.hpp"
#include "riffle/codec/pack/builder.hpp"
#include "riffle/codec/pack/scanner.hpp"
#include "riffle/codec/pack/unpacker.hpp"
#include "riffle/model/aggregate/encoded_stats.hpp"

namespace riffle::fuzz {
namespace {

/// An input has several parts, whose lengths a mutation need not mend.
constexpr std::string_view between_parts = "\xFE<|>";

Texts parts_of(std::string_view input) {
  Texts parts;
  for (auto end = input.find(between_parts); end != std::string_view::npos;
       end = input.find(between_parts)) {
    parts.emplace_back(input.substr(0, end));
    input.remove_prefix(end + between_parts.size());
  }
  parts.emplace_back(input);
  return parts;
}

void append_part(std::string& input, std::string_view part) {
  input.append(input.empty() ? "" : between_parts).append(part);
}

Instant time_of_row(std::size_t row) { return Instant{std::chrono::seconds{1'700'000'000 + row}}; }

/// The input has each document's elements. Those that are not BSON are left out.
Texts documents_in(std::string_view input) {
  Texts documents;
  for (const auto& elements : parts_of(input)) {
    if (auto document = document_with(elements)) documents.push_back(std::move(*document));
  }
  return documents;
}

bson::Document pack_of(const Texts& documents) {
  codec::PackBuilder builder{usual_shape.shape};
  for (const auto& each : documents) builder.add(bson::View{each}, time_of_row(builder.rows()));
  return builder.finish();
}

void check_documents(std::string_view input) {
  const auto documents = documents_in(input);
  if (documents.empty()) return;
  const auto stored = pack_of(documents);
  Texts back;
  unpack(codec::Pack{stored},
         [&back](bson::View document, Instant /*time*/) { back.emplace_back(document.bytes()); });
  require(back == documents, "documents come back byte for byte");
}

Texts document_seeds() {
  using bson::object;
  std::string steady;
  for (int row = 0; row < 12; ++row) {
    const auto document =
        object("_id", fmt::format("a.{}", 1'700'000'000 + row), "createTime", time_of_row(row), "t",
               row * row / 10.0, "on", row % 3 == 0, "env",
               object("n", std::int64_t{row} << 55U, "id", bson::ObjectId{"twelve bytes"}));
    append_part(steady, elements_of(document));
  }
  std::string mixed;
  for (const auto& elements : bson_to_json.seeds()) append_part(mixed, elements);
  return {steady, mixed};
}

/// The parts are the head, the outlines and the columns. Their checksums are mended, or a mutation
/// would seldom get past those.
bson::Document sealed_pack(Texts parts) {
  auto& head = parts.front();
  SequenceReader in{head};
  const auto seal = [&](std::string_view bytes) {
    const auto checksum =
        std::bit_cast<std::array<char, 4>>(codec::pack_format::checksum_of(bytes));
    std::ranges::copy(checksum, head.begin() + (in.bytes(checksum.size()).begin() - head.data()));
  };
  bson::Builder pack;
  const auto add = [&](std::string_view member, std::size_t part) {
    require_intact(part < parts.size());
    pack.add(member, bson::Binary{BSON_SUBTYPE_BINARY, parts[part]});
    seal(parts[part]);
  };
  in.count();
  std::vector<Instant> times;
  in.times(in.count_up_to(codec::Pack::most_rows), times);
  for (std::size_t column = 0, columns = in.count(); column < columns; ++column) {
    const bool is_own = in.count() != 0;
    const auto member = codec::pack_format::member_of_column(is_own, in.text());
    in.text();
    add(member, column + 2);
  }
  add(codec::pack_format::outlines_member, 1);
  seal(std::string_view{head}.substr(0, head.size() - sizeof(std::uint32_t)));
  pack.add(codec::Pack::head_member, bson::Binary{BSON_SUBTYPE_BINARY, head});
  return pack.document();
}

void check_damaged_pack(std::string_view input) {
  const auto stored = unless_refused([input] { return sealed_pack(parts_of(input)); });
  if (!stored) return;
  const Filter where{{{"t", Relation::ne, {Number{0.4}}}, {"a", Relation::ne, {"on"}}}};
  codec::PackScanner scanner{Texts{"t", "on", "env.n", "a", "b"}, where, {true, true}};
  unless_refused([&] {
    const auto& block = scanner.scan(*stored, {});
    for (const auto& column : block.columns) {
      require(std::ranges::includes(block.times, column.times), "each sample lies in a row");
      require(column.values.size() == column.times.size(), "each sample has a time");
    }
    return true;
  });
  unless_refused([&] {
    codec::PackBuilder again{usual_shape.shape};
    unpack(codec::Pack{*stored}, std::bind_front(&codec::PackBuilder::add, &again));
    return again.finish();
  });
}

Texts pack_seeds() {
  auto seeds = document_seeds();
  for (auto& seed : seeds) {
    const auto pack = pack_of(documents_in(std::exchange(seed, {})));
    for (const auto& member : pack.view()) append_part(seed, *member.binary());
  }
  return seeds;
}

void check_damaged_stats(std::string_view input) {
  auto parts = parts_of(input);
  parts.resize(parts_of_stats.size());
  for (const bool is_format_2 : {false, true}) {
    const EncodedStats encoded{parts[0], parts[1], parts[2], parts[3], is_format_2};
    unless_refused([&] {
      StatsReader reader{encoded, Instant{}};
      for (std::size_t slot = 0; slot < 96; ++slot) reader.at(slot);
      return true;
    });
  }
}

Texts stats_seeds() {
  StatsWriter writer{Instant{}};
  for (int slot = 0; slot < 4; ++slot) {
    Column column;
    for (int i = 0; i < 1 + 4 * slot; ++i)
      column.add({Number{i * i % 7 / 10.0}, Instant{std::chrono::minutes{60 * slot + i}}});
    StatsBuilder stats;
    stats.add(column);
    writer.append(slot, stats.take());
  }
  const auto encoded = writer.encode();
  std::string seed;
  for (const auto& [name, part] : parts_of_stats) append_part(seed, encoded.*part);
  return {seed};
}

}  // namespace

const Target packs{"packs", document_seeds, check_documents};
const Target damaged_packs{"damaged-packs", pack_seeds, check_damaged_pack};
const Target damaged_stats{"damaged-stats", stats_seeds, check_damaged_stats};

}  // namespace riffle::fuzz
