#include <algorithm>
#include <array>
#include <cstring>

#include <boost/endian/conversion.hpp>

#include "codec/pack/format.hpp"
#include "riffle/codec/pack/pack.hpp"

namespace riffle::codec {
namespace {

bool is_number_type(char type) {
  return pack_format::sequence_of(type) == pack_format::Sequence::numbers;
}

/// Adds an element without a key.
void append_value(std::string& document, char type, const auto& value) {
  std::array<char, 2 + sizeof value> element{type};
  std::memcpy(&element[2], &value, sizeof value);
  document.append(element.data(), element.size());
}

void append_number(std::string& document, char type, double nearest, Numbers::Rest rest) {
  if (rest == Numbers::real_mark) {
    append_value(document, BSON_TYPE_DOUBLE, nearest);
    return;
  }
  // An exact double converts far more quickly.
  const auto integer =
      rest == 0 ? static_cast<std::int64_t>(nearest) : Numbers::number(nearest, rest).integer();
  if (type == BSON_TYPE_INT64) {
    append_value(document, type, integer);
  } else {
    append_value(document, BSON_TYPE_INT32, static_cast<std::int32_t>(integer));
  }
}

}  // namespace

void PackColumn::open(const Pack& pack, const Pack::Entry& entry) {
  pack_ = &pack;
  types_ = entry.types;
  rest_ = SequenceReader{pack.bytes_of(entry)};
  size_ = rest_.count_up_to(pack.times().size());
  require_intact(!types_.empty() && types_.find('\0') == std::string_view::npos);
  if (!is_in_every_row()) {
    rest_.integers_below(size_, pack.times().size(), rows_);
    require_intact(std::ranges::adjacent_find(rows_, std::greater_equal{}) == rows_.end());
  }
  if (types_.size() > 1) rest_.integers_below(size_, types_.size(), kinds_);

  auto numbers = is_number_type(types_.front()) ? size_ : 0;
  if (types_.size() > 1)
    numbers =
        std::ranges::count_if(kinds_, [&](auto kind) { return is_number_type(types_[kind]); });
  are_finite_ = rest_.numbers(numbers, numbers_);
}

void PackColumn::try_drop_nulls() {
  const auto is_other = [](char type) { return type != BSON_TYPE_NULL && !is_number_type(type); };
  if (!are_finite_ || is_numeric() || std::ranges::any_of(types_, is_other)) return;
  rows_.resize(size_);
  std::size_t kept = 0;
  for (std::size_t i = 0; i < size_; ++i) {
    rows_[kept] = static_cast<std::int64_t>(row_of(i));
    kept += type_of(i) == BSON_TYPE_NULL ? 0 : 1;
  }
  size_ = kept;
}

/// The sequences that follow the numbers.
struct PackColumn::Others {
  std::vector<std::int64_t> integers;
  std::vector<std::int64_t> id_heads;
  std::vector<std::int64_t> id_tails;
  TextDictionary texts;

  void append(std::string& document, char type, std::size_t next) const {
    using enum pack_format::Sequence;
    const auto sequence = pack_format::sequence_of(type);
    if (type == BSON_TYPE_BOOL) {
      append_value(document, type, static_cast<std::uint8_t>(this->integers[next]));
    } else if (sequence == integers) {
      append_value(document, type, this->integers[next]);
    } else if (sequence == object_ids) {
      std::array<unsigned char, sizeof(bson_oid_t)> id{};
      boost::endian::store_big_u32(id.data(), static_cast<std::uint32_t>(id_heads[next]));
      boost::endian::store_big_s64(&id[sizeof(std::uint32_t)], id_tails[next]);
      append_value(document, type, id);
    } else {
      (document += type) += '\0';
      if (sequence == texts) document += this->texts[next];
      if (type == BSON_TYPE_DOCUMENT) document += bson::View{}.bytes();
    }
  }
};

PackColumn::Others PackColumn::read_others() {
  using enum pack_format::Sequence;
  std::vector<Instant> some;
  const auto times_of = [&](pack_format::Sequence sequence) -> std::span<const Instant> {
    const auto has_it = [sequence](char type) {
      return pack_format::sequence_of(type) == sequence;
    };
    if (std::ranges::none_of(types_, has_it)) return {};
    if (types_.size() == 1 && is_in_every_row()) return pack_->times();
    some.clear();
    for (std::size_t i = 0; i < size_; ++i) {
      if (has_it(type_of(i))) some.push_back(pack_->times()[row_of(i)]);
    }
    return some;
  };
  Others others;
  if (const auto times = times_of(integers); !times.empty())
    rest_.integers_near(times, others.integers);
  if (const auto times = times_of(object_ids); !times.empty())
    rest_.integers_near(times, others.id_heads);
  rest_.integers(others.id_heads.size(), others.id_tails);
  const auto times = times_of(texts);
  rest_.texts(times.size(), times, others.texts);
  return others;
}

const PackColumn::Elements& PackColumn::elements() {
  using enum pack_format::Sequence;
  const auto others = read_others();
  struct Last {
    char type = 0;
    std::uint32_t place = 0;
  };
  // The last element that was made of each byte of a boolean, and then of each different text.
  constexpr std::size_t booleans = 256;
  std::vector<Last> made(booleans + others.texts.starts.size());
  std::uint32_t count = 0;

  document_.assign(sizeof(std::int32_t), '\0');
  elements_.places.resize(size_);
  std::array<std::size_t, static_cast<std::size_t>(texts) + 1> used{};
  for (std::size_t i = 0; i < size_; ++i) {
    const auto type = type_of(i);
    const auto sequence = pack_format::sequence_of(type);
    const auto next = used[static_cast<std::size_t>(sequence)]++;
    Last unshared;
    auto* last = sequence == texts ? &made[booleans + others.texts.entries[next]] : &unshared;
    if (type == BSON_TYPE_BOOL) last = &made[static_cast<std::uint8_t>(others.integers[next])];
    if (last->type != type) {
      *last = {type, count++};
      if (sequence == numbers) {
        append_number(document_, type, numbers_.nearest[next], numbers_.rests[next]);
      } else {
        others.append(document_, type, next);
      }
    }
    elements_.places[i] = last->place;
  }
  document_ += '\0';
  const auto size = static_cast<std::int32_t>(document_.size());
  std::memcpy(document_.data(), &size, sizeof size);

  elements_.shared.clear();
  for (const auto& element : bson::View{document_}) elements_.shared.push_back(element);
  require_intact(elements_.shared.size() == count);
  return elements_;
}

}  // namespace riffle::codec
