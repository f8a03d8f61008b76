// A bookmark reads back, damage to it is noticed, and a forged one is safe in every layout.

#include <array>

#include "fuzz/target.hpp"
#include "riffle/model/page.hpp"
#include "riffle/store/layout/layout.hpp"

namespace riffle::fuzz {
namespace {

const auto& every_layout() {
  static const std::array layouts{
      store::make_layout({}),
      store::make_layout({.precision = Precision::ms}),
      store::make_layout(
          {LayoutKind::index, Precision::ms, "n", "t", NodeType::string, TimeType::date}),
      store::make_layout(
          {LayoutKind::index, Precision::ms, "n", "t", NodeType::integer, TimeType::s}),
      store::make_layout({.layout = LayoutKind::oid, .node_field = "n"}),
      store::make_layout({LayoutKind::index, Precision::ms, "n", "t", NodeType::object_id,
                          TimeType::iso, IsoForm::of("2000-01-01T00:00:00.000+02:00")}),
      store::make_layout(
          {LayoutKind::timeseries, Precision::ms, "n", "t", NodeType::uuid, TimeType::date})};
  return layouts;
}

std::optional<Position> position_in(std::string_view bookmark) {
  return unless_refused([bookmark] { return from_bookmark(bookmark, "after"); });
}

/// The checksum is no secret, so a place may be any document.
void check_place(const store::Layout& layout, bson::View place) {
  const auto location = layout.locate(place);
  const auto entry = layout.index().key_of(place);
  require(bson::View::is_valid(entry.view().bytes()), "a place makes a valid bound");
  if (!location.fits()) return;
  require(is_report_time(location.time), "a row's time is in range");
  const auto range = layout.range_of(location.node, {.from = location.time});
  const auto start = layout.locate(range.value().low);
  require(start.node == location.node && start.time == location.time,
          "a walk from a row's node and time starts at them");
}

void check_bookmarks(std::string_view input) {
  if (const auto position = position_in(input)) {
    require(to_bookmark(*position) == input, "a position has one bookmark");
  }
  if (input.empty()) return;
  Choices choices{input};
  const Position position{signature_of(input), std::string{input}};
  auto bookmark = to_bookmark(position);
  require(position_in(bookmark) == position, "a bookmark reads back");
  auto& character = bookmark[choices.below(bookmark.size())];
  character = static_cast<char>(character + 1 + choices.below(255));
  require(!position_in(bookmark), "a changed character is noticed");

  if (!bson::View::is_valid(input)) return;
  for (const auto& layout : every_layout()) check_place(*layout, bson::View{input});
}

Texts bookmark_seeds() {
  const bson::ObjectId id{"\x5c\x0f\x21\xferiffle.."};
  return {to_bookmark({1, bson::object("_id", "a.1610525904").release()}),
          bson::object("_id", "a%2Eb.1610525904").release(),
          bson::object("_id", "é.1610525904250").release(),
          bson::object("n", "a", "t", Instant{Duration{1}}, "_id", id).release(),
          bson::object("n", id, "t", "2021-01-13T08:18:24.250+02:00", "_id", 1).release(),
          bson::object("n", 7, "t", 1610525904.25, "_id", bson::array(1, "a")).release(),
          bson::object("n", 7.0, "t", std::int64_t{1610525904}, "_id", nullptr).release()};
}

}  // namespace

const Target bookmarks{"bookmarks", bookmark_seeds, check_bookmarks};

}  // namespace riffle::fuzz
