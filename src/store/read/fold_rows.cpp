#include "riffle/store/read/fold_rows.hpp"

namespace riffle::store {

std::optional<PlainValue> plain_value_in(const bson::Element& element) {
  if (element.is(BSON_TYPE_BOOL)) return element.as<std::uint8_t>() != 0;
  if (const auto text = element.text()) return std::string{*text};
  return element.finite_number();
}

void RowFolder::add(const Row& row, std::span<Partial> partials, std::span<Line> lines) {
  ++count_;
  const auto time = row.location.time;
  for (const auto& match : codec::Data{row.document, shape_}.match(fields_)) {
    auto& partial = partials[match.path];
    if (const auto number = match.member.finite_number()) {
      const Sample sample{*number, time};
      partial.add(sample);
      if (!lines.empty()) lines[match.path].add(sample);
    } else if (!match.member.is(BSON_TYPE_NULL)) {
      partial.ignore();
    }
    if (!needs_occurrences_ && !needs_spells_) continue;
    if (auto value = plain_value_in(match.member)) {
      Occurrence occurrence{std::move(*value), time};
      if (needs_occurrences_) partial.add(occurrence);
      if (needs_spells_) lines[match.path].add(std::move(occurrence));
    }
  }
}

}  // namespace riffle::store
