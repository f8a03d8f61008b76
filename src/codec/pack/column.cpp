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

/// BSON stores numbers as the machine does.
char* write_fixed(char* out, const auto& value) {
  std::memcpy(out, &value, sizeof value);
  return out + sizeof value;
}

char* write_bytes(char* out, std::string_view bytes) { return std::ranges::copy(bytes, out).out; }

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

PackColumn::Sizes PackColumn::read_values() {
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
  if (const auto times = times_of(integers); !times.empty()) rest_.integers_near(times, integers_);
  id_heads_.clear();
  if (const auto times = times_of(object_ids); !times.empty())
    rest_.integers_near(times, id_heads_);
  rest_.integers(id_heads_.size(), id_tails_);
  const auto times = times_of(texts);
  rest_.texts(times.size(), times, texts_);

  places_.resize(types_.size() > 1 ? size_ : 0);
  std::array<std::uint32_t, static_cast<std::size_t>(texts) + 1> used{};
  for (std::size_t i = 0; i < places_.size(); ++i)
    places_[i] = used[static_cast<std::size_t>(pack_format::sequence_of(type_of(i)))]++;

  has_only_reals_ = std::cmp_equal(std::ranges::count(numbers_.rests, Numbers::real_mark), size_);
  Sizes sizes{sizeof(bson_oid_t), (size_ - times.size()) * sizeof(bson_oid_t)};
  for (std::size_t i = 0; i < times.size(); ++i) {
    sizes.longest = std::max(sizes.longest, texts_[i].size());
    sizes.total += texts_[i].size();
  }
  return sizes;
}

inline char* PackColumn::write_number(std::size_t place, char& type, char* out) const {
  const auto nearest = numbers_.nearest[place];
  const auto rest = numbers_.rests[place];
  if (rest == Numbers::real_mark) {
    type = BSON_TYPE_DOUBLE;
    return write_fixed(out, nearest);
  }
  // An exact double converts far more quickly.
  const auto integer =
      rest == 0 ? static_cast<std::int64_t>(nearest) : Numbers::number(nearest, rest).integer();
  if (type == BSON_TYPE_INT64) return write_fixed(out, integer);
  type = BSON_TYPE_INT32;
  return write_fixed(out, static_cast<std::int32_t>(integer));
}

char* PackColumn::write_any(std::size_t value, char& type, char* out) const {
  using enum pack_format::Sequence;
  type = type_of(value);
  const auto place = place_of(value);
  switch (pack_format::sequence_of(type)) {
    case numbers: return write_number(place, type, out);
    case integers:
      return type == BSON_TYPE_BOOL ? write_fixed(out, static_cast<std::uint8_t>(integers_[place]))
                                    : write_fixed(out, integers_[place]);
    case object_ids:
      out = write_fixed(out,
                        boost::endian::native_to_big(static_cast<std::uint32_t>(id_heads_[place])));
      return write_fixed(out, boost::endian::native_to_big(id_tails_[place]));
    case texts: return write_bytes(out, texts_[place]);
    case none: break;
  }
  return type == BSON_TYPE_DOCUMENT ? write_bytes(out, bson::View{}.bytes()) : out;
}

const PackColumn::Elements& PackColumn::elements() {
  // A type, and the NUL of an empty key.
  constexpr std::size_t head_bytes = 2;
  const auto room = head_bytes + read_values().longest;
  struct Last {
    char type = 0;
    std::uint32_t place = 0;
  };
  // The last element that was made of each byte of a boolean, and then of each different text.
  constexpr std::size_t booleans = 256;
  std::vector<Last> made(booleans + texts_.starts.size());
  std::uint32_t count = 0;
  std::size_t end = sizeof(std::int32_t);
  elements_.places.resize(size_);
  for (std::size_t i = 0; i < size_; ++i) {
    const auto type = type_of(i);
    Last unshared;
    auto* last = &unshared;
    if (pack_format::sequence_of(type) == pack_format::Sequence::texts)
      last = &made[booleans + texts_.entries[place_of(i)]];
    if (type == BSON_TYPE_BOOL) last = &made[static_cast<std::uint8_t>(integers_[place_of(i)])];
    if (last->type != type) {
      *last = {type, count++};
      if (document_.size() < end + room) document_.resize(2 * end + room);
      document_[end + 1] = '\0';
      end = write(i, document_[end], &document_[end + head_bytes]) - document_.data();
    }
    elements_.places[i] = last->place;
  }
  document_.resize(end);
  document_ += '\0';
  const auto size = static_cast<std::int32_t>(document_.size());
  std::memcpy(document_.data(), &size, sizeof size);

  elements_.shared.clear();
  for (const auto& element : bson::View{document_}) elements_.shared.push_back(element);
  require_intact(elements_.shared.size() == count);
  return elements_;
}

}  // namespace riffle::codec
