#include <algorithm>
#include <array>
#include <cstring>

#include <boost/endian/conversion.hpp>

#include "codec/pack/format.hpp"
#include "riffle/codec/pack/pack.hpp"

namespace riffle::codec {
namespace {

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
  const auto is_number = [](char type) {
    return pack_format::sequence_of(type) == pack_format::Sequence::numbers;
  };
  pack_ = &pack;
  types_ = entry.types;
  rest_ = SequenceReader{pack.bytes_of(entry)};
  size_ = rest_.count_up_to(pack.times().size());
  require_intact(!types_.empty());
  if (!is_in_every_row()) {
    rest_.integers_below(size_, pack.times().size(), rows_);
    require_intact(std::ranges::adjacent_find(rows_, std::greater_equal{}) == rows_.end());
  }
  if (types_.size() > 1) rest_.integers_below(size_, types_.size(), kinds_);

  auto numbers = is_number(types_.front()) ? size_ : 0;
  if (types_.size() > 1)
    numbers = std::ranges::count_if(kinds_, [&](auto kind) { return is_number(types_[kind]); });
  is_numeric_ = rest_.numbers(numbers, numbers_) && numbers == size_;
}

std::span<const bson::Element> PackColumn::elements() {
  using enum pack_format::Sequence;
  std::array<std::vector<Instant>, static_cast<std::size_t>(texts) + 1> times;
  const auto times_of = [&times](pack_format::Sequence sequence) -> auto& {
    return times[static_cast<std::size_t>(sequence)];
  };
  for (std::size_t i = 0; i < size_; ++i)
    times_of(pack_format::sequence_of(type_of(i))).push_back(pack_->times()[row_of(i)]);
  std::vector<std::int64_t> whole;
  std::vector<std::int64_t> id_heads;
  std::vector<std::int64_t> id_tails;
  TextDictionary bytes;
  if (!times_of(integers).empty()) rest_.integers_near(times_of(integers), whole);
  if (!times_of(object_ids).empty()) rest_.integers_near(times_of(object_ids), id_heads);
  rest_.integers(id_heads.size(), id_tails);
  rest_.texts(times_of(texts).size(), times_of(texts), bytes);

  document_.assign(sizeof(std::int32_t), '\0');
  std::array<std::size_t, times.size()> used{};
  for (std::size_t i = 0; i < size_; ++i) {
    const auto type = type_of(i);
    const auto sequence = pack_format::sequence_of(type);
    const auto next = used[static_cast<std::size_t>(sequence)]++;
    if (sequence == numbers) {
      append_number(document_, type, numbers_.nearest[next], numbers_.rests[next]);
    } else if (type == BSON_TYPE_BOOL) {
      append_value(document_, type, static_cast<std::uint8_t>(whole[next]));
    } else if (sequence == integers) {
      append_value(document_, type, whole[next]);
    } else if (sequence == object_ids) {
      std::array<unsigned char, sizeof(bson_oid_t)> id{};
      boost::endian::store_big_u32(id.data(), static_cast<std::uint32_t>(id_heads[next]));
      boost::endian::store_big_s64(&id[sizeof(std::uint32_t)], id_tails[next]);
      append_value(document_, type, id);
    } else {
      (document_ += type) += '\0';
      if (sequence == texts) document_ += bytes[next];
      if (type == BSON_TYPE_DOCUMENT) document_ += bson::View{}.bytes();
    }
  }
  document_ += '\0';
  const auto size = static_cast<std::int32_t>(document_.size());
  std::memcpy(document_.data(), &size, sizeof size);

  elements_.clear();
  for (const auto& element : bson::View{document_}) elements_.push_back(element);
  require_intact(elements_.size() == size_);
  return elements_;
}

}  // namespace riffle::codec
