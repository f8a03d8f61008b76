#include "riffle/codec/pack/row_printer.hpp"

#include <charconv>

#include "riffle/base/text.hpp"
#include "riffle/codec/json_writer.hpp"

namespace riffle::codec {
namespace {

/// For a number, a time, or what a row has besides its members.
constexpr std::size_t room_of_piece = 128;

template <class Fixed>
Fixed fixed_at(const char* bytes) {
  Fixed value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <std::size_t size>
char* put_literal(char* out, const char (&text)[size]) {  // NOLINT(*-avoid-c-arrays)
  std::memcpy(out, text, size - 1);
  return out + size - 1;
}

/// Takes a string as BSON has it. Null if it needs an escape.
[[gnu::always_inline]] inline char* put_plain_string(char* out, std::string_view stored) {
  if (stored.size() <= sizeof(std::int32_t)) return nullptr;
  const auto text = stored.substr(sizeof(std::int32_t), stored.size() - sizeof(std::int32_t) - 1);
  if (!json::copy_if_plain(text, out + 1)) return nullptr;
  out[0] = out[text.size() + 1] = '"';
  return out + text.size() + 2;
}

[[gnu::always_inline]] inline char* write_value_in(const PackColumn& column, std::size_t row,
                                                   char& type, char* out) {
  const auto value = column.value_of(row);
  require_intact(value.has_value());
  return column.write(*value, type, out);
}

std::string as_json(std::string_view text) {
  std::string quoted;
  json::Writer{quoted}.value(text);
  return quoted;
}

void make_room(std::string& buffer, std::size_t bytes) {
  buffer.resize(std::max(buffer.size(), bytes));
}

}  // namespace

RowPrinter::RowPrinter(const Unpacker& unpacker, const Shape& shape, std::string_view node)
    : unpacker_(unpacker),
      shape_(shape),
      node_(R"(,"node":)" + (node.empty() ? "null" : as_json(node)) + R"(,"time":")"),
      templates_(unpacker.outlines().size()) {}

// Columns go by path, so a member is an object in all rows of an outline or in none.
RowPrinter::Template RowPrinter::make_template(std::size_t row) {
  const auto& outline = unpacker_.outlines()[unpacker_.outline_of(row)];
  if (outline.others > 0) return {.is_usual = false};
  make_room(address_, outline.most_bytes);
  make_room(value_, outline.most_bytes);
  Template made;
  std::size_t room = node_.room() + 2 * room_of_piece;
  std::string text = R"(,"data":{)";
  std::size_t depth = 0;
  for (const auto& member : outline.members) {
    if (member.key.view().empty()) {
      text += '}';
      --depth;
      continue;
    }
    const auto key = member.key.view().substr(0, member.key.view().size() - 1);
    char type = 0;
    write_value_in(*member.column, row, type, value_.data());
    room += 2 * member.most_bytes + room_of_piece;
    if (member.is_own) {
      if (depth > 0 || type == BSON_TYPE_DOCUMENT) return {.is_usual = false};
      if (key == received_field) {
        made.received = member.column;
      } else {
        made.address.insert(key == id_field ? made.address.begin() : made.address.end(), &member);
      }
      continue;
    }
    text.append(text.ends_with('{') ? "" : ",").append(as_json(key)) += ':';
    if (type == BSON_TYPE_DOCUMENT) {
      text += '{';
      ++depth;
    } else {
      made.values.push_back({PaddedText{std::exchange(text, {})}, member.column});
      room += made.values.back().before.room();
    }
  }
  made.end = PaddedText{text + '}'};
  made.is_usual = !made.address.empty() && made.address.front()->key.view().starts_with(id_field);
  make_room(json_, room + made.end.room());
  return made;
}

inline char* RowPrinter::print_key(const bson::Element& id, char* out) const {
  if (shape_.layout == LayoutKind::key)
    return id.is(BSON_TYPE_UTF8) ? put_plain_string(out, id.value_bytes()) : nullptr;
  if (!id.is(BSON_TYPE_OID)) return nullptr;
  *out++ = '"';
  out = std::ranges::copy(to_hex(id.value_bytes()), out).out;
  *out = '"';
  return out + 1;
}

[[gnu::always_inline]] inline char* RowPrinter::print_value(const PackColumn& column,
                                                            std::size_t row, char* out) {
  char type = 0;
  const auto* const value = value_.data();
  const auto* const end = write_value_in(column, row, type, value_.data());
  if (type == BSON_TYPE_DOUBLE) return json::put_short_decimal(out, fixed_at<double>(value));
  switch (type) {
    case BSON_TYPE_INT32:
      return std::to_chars(out, out + room_of_piece, fixed_at<std::int32_t>(value)).ptr;
    case BSON_TYPE_INT64:
      return std::to_chars(out, out + room_of_piece, fixed_at<std::int64_t>(value)).ptr;
    case BSON_TYPE_UTF8: return put_plain_string(out, {value, end});
    case BSON_TYPE_BOOL: return *value == 0 ? put_literal(out, "false") : put_literal(out, "true");
    case BSON_TYPE_NULL: return put_literal(out, "null");
    default: return nullptr;
  }
}

std::optional<RowPrinter::Printed> RowPrinter::print(std::size_t row, Instant time) {
  if (credit_ <= 0) return std::nullopt;
  --credit_;
  auto& known = templates_[unpacker_.outline_of(row)];
  if (!known) known = make_template(row);
  if (!known->is_usual) return std::nullopt;

  auto* end = address_.data() + sizeof(std::int32_t);
  for (const auto* member : known->address)
    end = write_value_in(*member->column, row, *end, member->key.copy_to(end + 1));
  *end++ = '\0';
  const auto size = static_cast<std::int32_t>(end - address_.data());
  std::memcpy(address_.data(), &size, sizeof size);
  const bson::View address{{address_.data(), end}};

  auto* out = print_key(*address.begin(), put_literal(json_.data(), R"({"key":)"));
  if (out == nullptr) return std::nullopt;
  out = put_literal(put_time(node_.copy_to(out), time), "\"");
  if (known->received != nullptr) {
    char type = 0;
    write_value_in(*known->received, row, type, value_.data());
    if (type != BSON_TYPE_DATE_TIME) return std::nullopt;
    const Instant received{Duration{fixed_at<std::int64_t>(value_.data())}};
    out = put_literal(put_time(put_literal(out, R"(,"received":")"), received), "\"");
  }
  for (const auto& [before, column] : known->values) {
    out = print_value(*column, row, before.copy_to(out));
    if (out == nullptr) return std::nullopt;
  }
  credit_ += 2;
  return Printed{address, {json_.data(), known->end.copy_to(out)}};
}

}  // namespace riffle::codec
