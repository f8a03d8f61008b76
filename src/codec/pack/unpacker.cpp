#include "riffle/codec/pack/unpacker.hpp"

#include <algorithm>
#include <cstring>

#include "codec/pack/format.hpp"

namespace riffle::codec {

Unpacker::Unpacker(const Pack& pack) : columns_(pack.entries().size()) {
  std::size_t bytes = 0;
  longest_.reserve(columns_.size());
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    columns_[i].open(pack, pack.entries()[i]);
    const auto sizes = columns_[i].read_values();
    longest_.push_back(sizes.longest);
    bytes += sizes.total;
    require_intact(bytes <= 4 * SequenceReader::most_text_bytes);
  }

  SequenceReader stored{pack.outlines()};
  TextDictionary outlines;
  stored.texts(pack.times().size(), {}, outlines);
  stored.texts(stored.count_up_to(SequenceReader::most_text_bytes / 2), {}, others_);
  std::size_t most_bytes = 0;
  for (std::size_t number = 0; number + 1 < outlines.starts.size(); ++number) {
    outlines_.push_back(read_outline(pack, SequenceReader{outlines.entry(number)}));
    most_bytes = std::max(most_bytes, outlines_.back().most_bytes);
  }
  outline_of_row_ = std::move(outlines.entries);

  if (std::ranges::any_of(outlines_, [](const Outline& each) { return each.others > 0; })) {
    std::size_t next = 0;
    std::size_t most_of_others = 0;
    for (const auto number : outline_of_row_) {
      first_other_.push_back(next);
      require_intact(outlines_[number].others <= others_.entries.size() - next);
      std::size_t own = 0;
      for (const auto end = next + outlines_[number].others; next < end; ++next)
        own += others_[next].size();
      most_of_others = std::max(most_of_others, own);
    }
    most_bytes += most_of_others;
  }
  require_intact(most_bytes <= 4 * SequenceReader::most_text_bytes);
  document_.resize(most_bytes);
}

// Whether a member is an object shows only in its value, so the nesting is checked for each row.
Unpacker::Outline Unpacker::read_outline(const Pack& pack, SequenceReader stored) const {
  constexpr std::size_t bytes_of_empty_object = 5;
  Outline outline{.most_bytes = bytes_of_empty_object};
  while (!stored.empty()) {
    auto& member = outline.members.emplace_back();
    const auto source = stored.count();
    ++outline.most_bytes;
    if (source == pack_format::end_of_object) continue;
    member.key = PaddedText{std::string{stored.text()} + '\0'};
    outline.most_bytes += member.key.room() + bytes_of_empty_object;
    if (source == pack_format::in_others) {
      ++outline.others;
      continue;
    }
    const auto column = source - pack_format::in_first_column;
    require_intact(column < columns_.size());
    member.column = &columns_[column];
    member.is_own = pack.entries()[column].is_own;
    member.most_bytes = longest_[column];
    outline.most_bytes += member.most_bytes;
  }
  return outline;
}

/// As `PackColumn::write` does.
char* Unpacker::write_other(std::size_t number, char& type, char* out) const {
  const auto other = others_[number];
  require_intact(!other.empty());
  type = other.front();
  const bool is_object = type == BSON_TYPE_DOCUMENT;
  return std::ranges::copy(is_object ? bson::View{}.bytes() : other.substr(1), out).out;
}

bson::View Unpacker::document_of(std::size_t row) {
  auto next_other = first_other_.empty() ? 0 : first_other_[row];
  open_.assign(1, document_.data());
  auto* out = document_.data() + sizeof(std::int32_t);
  for (const auto& [key, column, is_own, most_bytes] : outlines_[outline_of_row_[row]].members) {
    require_intact(!open_.empty());
    if (key.view().empty()) {
      *out++ = '\0';
      const auto size = static_cast<std::int32_t>(out - open_.back());
      std::memcpy(open_.back(), &size, sizeof size);
      open_.pop_back();
      continue;
    }
    auto& type = *out++;
    out = key.copy_to(out);
    if (column == nullptr) {
      out = write_other(next_other++, type, out);
    } else {
      const auto value = column->value_of(row);
      require_intact(value.has_value());
      out = column->write(*value, type, out);
    }
    // An object has been written empty, and its members come before its last byte.
    if (type == BSON_TYPE_DOCUMENT) open_.push_back(--out - sizeof(std::int32_t));
  }
  require_intact(open_.empty());
  return bson::View{{document_.data(), out}};
}

void unpack(const Pack& pack, const std::function<void(bson::View, Instant)>& visit) {
  Unpacker unpacker{pack};
  for (std::size_t row = 0; row < pack.times().size(); ++row)
    visit(unpacker.document_of(row), pack.times()[row]);
}

}  // namespace riffle::codec
