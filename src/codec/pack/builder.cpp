#include "riffle/codec/pack/builder.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <boost/endian/conversion.hpp>
#include <fmt/format.h>

#include "codec/pack/format.hpp"
#include "riffle/model/path_matcher.hpp"

namespace riffle::codec {
namespace {

/// A key with a dot cannot be one step of a path.
bool is_step_of_path(const bson::Element& member) {
  return member.key().find('.') == std::string_view::npos;
}

void append_checksum(std::string& head, std::string_view bytes) {
  const auto checksum = pack_format::checksum_of(bytes);
  head.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
}

/// Each once, in the order in which they first come.
std::string different_types(std::string_view types) {
  std::string different{types.front()};
  for (auto next = types.find_first_not_of(types.front()); next != std::string_view::npos;
       next = types.find_first_not_of(different, next)) {
    different += types[next];
  }
  return different;
}

bson::Binary as_binary(std::string_view bytes) { return {BSON_SUBTYPE_BINARY, bytes}; }

}  // namespace

std::vector<std::string_view> PackBuilder::Texts::views() const {
  std::vector<std::string_view> views;
  views.reserve(ends.size());
  for (std::size_t start = 0; const auto end : ends) {
    views.emplace_back(&bytes[start], end - start);
    start = end;
  }
  return views;
}

void PackBuilder::Values::add(std::size_t row, const bson::Element& value) {
  using enum pack_format::Sequence;
  const auto type = static_cast<char>(value.is(BSON_TYPE_INT32) ? BSON_TYPE_DOUBLE : value.type());
  rows.push_back(static_cast<std::int64_t>(row));
  types += type;
  switch (pack_format::sequence_of(type)) {
    case none: break;
    case numbers:
      if (value.is(BSON_TYPE_DOUBLE)) {
        this->numbers.push_back(value.as<double>());
      } else {
        this->numbers.push_back(value.is(BSON_TYPE_INT32) ? value.as<std::int32_t>()
                                                          : value.as<std::int64_t>());
      }
      break;
    case integers:
      this->integers.push_back(value.is(BSON_TYPE_BOOL) ? value.as<std::uint8_t>()
                                                        : value.as<std::int64_t>());
      break;
    case object_ids: {
      const auto id = value.as<std::array<unsigned char, sizeof(bson_oid_t)>>();
      id_heads.push_back(boost::endian::load_big_u32(id.data()));
      id_tails.push_back(boost::endian::load_big_s64(&id[sizeof(std::uint32_t)]));
      break;
    }
    case texts: this->texts.bytes += value.value_bytes(); this->texts.end_one();
  }
}

void PackBuilder::add(bson::View document, Instant time) {
  members_.clear();
  keys_.clear();
  flatten(document);
  // Most documents have the keys of the one before.
  if (keys_ == last_keys_) {
    outline_of_row_.push_back(outline_of_row_.back());
  } else {
    const auto [known, is_new] = outline_numbers_.try_emplace(keys_, outlines_.size());
    outline_of_row_.push_back(known->second);
    if (is_new) add_outline(document);
    std::swap(keys_, last_keys_);
  }
  const auto& columns = outlines_[outline_of_row_.back()].columns;
  for (std::size_t i = 0; i < members_.size(); ++i) {
    const auto& member = members_[i];
    if (columns[i] != no_column) {
      columns_[columns[i]].add(times_.size(), member);
      continue;
    }
    others_.bytes += static_cast<char>(member.type());
    if (!member.is(BSON_TYPE_DOCUMENT)) others_.bytes += member.value_bytes();
    others_.end_one();
  }
  times_.push_back(time);
  bytes_ += document.bytes().size();
}

void PackBuilder::flatten(bson::View object) {
  for (const auto& member : object) {
    members_.push_back(member);
    const bool is_object = member.is(BSON_TYPE_DOCUMENT);
    keys_ += is_object ? '{' : ':';
    keys_ += member.bytes().substr(1, member.key().size() + 1);
    if (is_object) flatten(member.members());
  }
  keys_ += '}';
}

// A column has the value that a path finds: that of the first top-level member with the path as its
// key, or else of the first nested one. So top-level members claim their columns first.
void PackBuilder::add_outline(bson::View document) {
  outlines_.emplace_back();
  std::vector<std::size_t> columns;
  for (const auto& member : document)
    columns.push_back(claim(is_own(member, member.key()), member.key()));
  for (std::size_t i = 0; const auto& member : document) {
    path_ = member.key();
    outline_member(member, columns[i++], is_step_of_path(member));
  }
  SequenceWriter{outlines_.back().stored}.count(pack_format::end_of_object);
}

/// `has_paths` says whether paths lead into it. Its own is then in `path_`.
void PackBuilder::outline_member(const bson::Element& member, std::size_t column, bool has_paths) {
  auto& outline = outlines_.back();
  SequenceWriter stored{outline.stored};
  outline.columns.push_back(column);
  stored.count(column == no_column ? pack_format::in_others
                                   : pack_format::in_first_column + column);
  stored.text(member.key());
  if (!member.is(BSON_TYPE_DOCUMENT)) return;
  has_paths &= !shape_.owns(path_);
  const auto outer_size = path_.size();
  for (const auto& inner : member.members()) {
    const bool has_path = has_paths && is_step_of_path(inner) && !has_too_many_paths();
    if (has_path) path_.append(".").append(inner.key());
    outline_member(inner, has_path ? claim(is_own(inner, path_), path_) : no_column, has_path);
    path_.resize(outer_size);
  }
  stored.count(pack_format::end_of_object);
}

/// Whether a flat document would not have it among its data: it is one of the layout's own fields,
/// or an object that holds nothing else.
bool PackBuilder::is_own(const bson::Element& member, std::string_view path) const {
  if (shape_.owns(path)) return true;
  const auto lies_in_it = [path](const std::string& field) { return lies_within(field, path); };
  if (!member.is(BSON_TYPE_DOCUMENT) || !is_step_of_path(member) ||
      std::ranges::none_of(nested_fields_, lies_in_it))
    return false;
  bool has_data = false;
  for (const auto& inner : member.members())
    has_data |= !is_step_of_path(inner) || !is_own(inner, fmt::format("{}.{}", path, inner.key()));
  return !has_data;
}

/// The path's column, unless the newest outline has that already.
std::size_t PackBuilder::claim(bool is_own, std::string_view path) {
  if (has_too_many_paths()) return no_column;
  const auto [known, is_new] =
      column_numbers_.try_emplace(std::string{is_own ? 'o' : 'd'}.append(path), columns_.size());
  if (is_new) {
    columns_.push_back({.is_own = is_own, .path = std::string{path}});
    paths_ += is_own ? 0 : 1;
    path_bytes_ += path.size();
  }
  const auto newest = outlines_.size() - 1;
  return std::exchange(columns_[known->second].outline, newest) == newest ? no_column
                                                                          : known->second;
}

std::string PackBuilder::encode(const Values& column, std::string_view types) const {
  using pack_format::Sequence;
  std::string bytes;
  SequenceWriter out{bytes};
  out.count(column.rows.size());
  if (column.rows.size() < times_.size()) out.integers(column.rows);
  if (types.size() > 1) {
    std::vector<std::int64_t> kinds;
    kinds.reserve(column.types.size());
    for (const auto type : column.types)
      kinds.push_back(static_cast<std::int64_t>(types.find(type)));
    out.integers(kinds);
  }
  const auto times_of = [&](Sequence sequence) {
    std::vector<Instant> times;
    times.reserve(column.rows.size());
    for (std::size_t i = 0; i < column.rows.size(); ++i) {
      if (pack_format::sequence_of(column.types[i]) == sequence)
        times.push_back(times_[column.rows[i]]);
    }
    return times;
  };
  out.numbers(column.numbers);
  if (!column.integers.empty()) out.integers_near(column.integers, times_of(Sequence::integers));
  if (!column.id_heads.empty()) out.integers_near(column.id_heads, times_of(Sequence::object_ids));
  out.integers(column.id_tails);
  if (!column.texts.ends.empty()) out.texts(column.texts.views(), times_of(Sequence::texts));
  return bytes;
}

std::string PackBuilder::encode_outlines() const {
  std::vector<std::string_view> of_rows;
  of_rows.reserve(outline_of_row_.size());
  for (const auto number : outline_of_row_) of_rows.emplace_back(outlines_[number].stored);
  std::string bytes;
  SequenceWriter out{bytes};
  out.texts(of_rows);
  out.count(others_.ends.size());
  out.texts(others_.views());
  return bytes;
}

bson::Document PackBuilder::finish() const {
  std::string head;
  SequenceWriter out{head};
  out.count(Pack::version);
  out.count(times_.size());
  std::vector<std::int64_t> milliseconds(times_.size());
  std::ranges::transform(times_, milliseconds.begin(), epoch_milliseconds);
  out.integers(milliseconds);

  out.count(columns_.size());
  bson::Builder columns;
  for (const auto& column : columns_) {
    const auto types = different_types(column.types);
    const auto bytes = encode(column, types);
    columns.add(pack_format::member_of_column(column.is_own, column.path), as_binary(bytes));
    out.count(column.is_own ? 1 : 0);
    out.text(column.path);
    out.text(types);
    append_checksum(head, bytes);
  }
  const auto outlines = encode_outlines();
  append_checksum(head, outlines);
  append_checksum(head, head);
  return bson::concat(bson::object(Pack::head_member, as_binary(head), pack_format::outlines_member,
                                   as_binary(outlines)),
                      columns.view());
}

}  // namespace riffle::codec
