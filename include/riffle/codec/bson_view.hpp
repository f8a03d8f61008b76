#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>

#include <bson/bson.h>

#include "riffle/base/time.hpp"
#include "riffle/model/number.hpp"

namespace riffle::bson {

class View;

/// One key and value of a document, whose bytes must outlive it. The usual types of values are
/// read in line, which costs far less than libbson's iterator; the rest are left to that.
class Element {
public:
  /// The element in the form that libbson takes.
  struct Native {
    operator const bson_iter_t*() const { return &iterator; }

    bson_iter_t iterator;
  };

  /// The document's first. Its `bytes()` are empty at the end, and where it is damaged.
  [[gnu::always_inline]] explicit Element(std::string_view document) : document_(document) {
    if (document.ends_with('\0')) advance();
  }

  /// Becomes the next one.
  [[gnu::always_inline]] void advance() {
    start_ = end_;
    if (start_ + 1 >= document_.size()) return;
    auto key_end = start_ + 1;
    while (document_[key_end] != '\0') ++key_end;
    value_ = key_end + 1;
    if (const auto end = value_ + value_size(); end < document_.size()) end_ = end;
  }

  bson_type_t type() const {
    return static_cast<bson_type_t>(static_cast<std::uint8_t>(document_[start_]));
  }
  bool is(bson_type_t wanted) const { return type() == wanted; }
  std::string_view key() const { return part(start_ + 1, value_ - 1); }
  /// The whole element: type, key and value.
  std::string_view bytes() const { return part(start_, end_); }
  std::string_view value_bytes() const { return part(value_, end_); }

  // Each of these gives nothing for a value of another type.
  /// A string or a symbol, which MongoDB holds equal.
  std::optional<std::string_view> text() const {
    if (!is(BSON_TYPE_UTF8) && !is(BSON_TYPE_SYMBOL)) return std::nullopt;
    return part(value_ + length_bytes, end_ - 1);
  }
  /// A decimal becomes the nearest double.
  std::optional<Number> number() const;
  /// Nothing for an infinity or a NaN either.
  std::optional<Number> finite_number() const;
  std::optional<std::string> decimal_text() const;
  std::optional<Instant> date() const {
    if (!is(BSON_TYPE_DATE_TIME)) return std::nullopt;
    return Instant{Duration{as<std::int64_t>()}};
  }
  std::optional<std::string_view> object_id() const {
    return is(BSON_TYPE_OID) ? std::optional{part(value_, end_)} : std::nullopt;
  }
  /// The bytes of a binary of any subtype.
  std::optional<std::string_view> binary() const;
  /// The 16 bytes of a binary of subtype 4.
  std::optional<std::string_view> uuid() const;
  /// An object's members or an array's items; otherwise empty.
  View members() const;

  /// The value, which must be of this type.
  template <class Fixed>
  Fixed as() const {
    static_assert(std::endian::native == std::endian::little);
    Fixed value;
    std::memcpy(&value, &document_[value_], sizeof value);
    return value;
  }

  Native get() const;

private:
  static constexpr std::size_t length_bytes = 4;
  /// A size that no document has room for.
  static constexpr std::uint64_t damaged = UINT32_MAX;

  std::string_view part(std::size_t from, std::size_t to) const {
    return {document_.data() + from, to - from};
  }

  [[gnu::always_inline]] std::uint64_t value_size() const {
    if (is(BSON_TYPE_DOUBLE) || is(BSON_TYPE_DATE_TIME) || is(BSON_TYPE_INT64)) return 8;
    if (is(BSON_TYPE_INT32)) return 4;
    if (is(BSON_TYPE_OID)) return sizeof(bson_oid_t);
    if (!is(BSON_TYPE_UTF8) || value_ + length_bytes > document_.size()) return rarer_size();
    const std::uint64_t length = as<std::uint32_t>();
    return length == 0 ? damaged : length_bytes + length;
  }

  std::uint64_t rarer_size() const;

  std::string_view document_;
  // Offsets in the document.
  std::size_t start_ = length_bytes;
  std::size_t value_ = length_bytes;
  std::size_t end_ = length_bytes;
};

/// A document whose bytes are held elsewhere.
class View {
public:
  class Iterator {
  public:
    [[gnu::always_inline]] explicit Iterator(std::string_view bytes) : element_(bytes) {}
    const Element& operator*() const { return element_; }
    [[gnu::always_inline]] void operator++() { element_.advance(); }
    bool operator==(std::default_sentinel_t /*end*/) const { return element_.bytes().empty(); }

  private:
    Element element_;
  };

  /// The empty document.
  View() = default;
  explicit View(std::string_view bytes) : bytes_(bytes) {}
  explicit View(const bson_t* document);

  /// Whether bytes from outside are a well-formed document.
  static bool is_valid(std::string_view bytes);

  std::string_view bytes() const { return bytes_; }
  bool empty() const { return bytes_.size() <= empty_bytes.size(); }
  [[gnu::always_inline]] Iterator begin() const { return Iterator{bytes_}; }
  static std::default_sentinel_t end() { return {}; }

  [[gnu::always_inline]] std::optional<Element> find(std::string_view key) const {
    for (const auto& element : *this) {
      if (element.key() == key) return element;
    }
    return std::nullopt;
  }

  // For MongoDB's replies: the value of a member, or zero or empty if it has none of that type.
  std::string_view text(std::string_view key) const;
  std::int64_t integer(std::string_view key) const;
  std::string_view binary(std::string_view key) const;
  std::optional<Instant> date(std::string_view key) const;
  /// A BSON timestamp, as MongoDB's cluster time is: seconds in the high half.
  std::uint64_t timestamp(std::string_view key) const;
  View members(std::string_view key) const;

  friend bool operator==(View, View) = default;

private:
  static constexpr std::string_view empty_bytes{"\5\0\0\0\0", 5};

  std::string_view bytes_ = empty_bytes;
};

/// A view in the form that libbson and libmongoc take.
class Borrowed {
public:
  explicit Borrowed(View view);
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;

  const bson_t* get() const { return &document_; }

private:
  bson_t document_;
};

/// The order in which MongoDB sorts values: by kind of type, and then by value. Decimals are
/// compared as the nearest double.
std::weak_ordering compare(const Element& a, const Element& b);

/// Member by member.
std::weak_ordering compare(View a, View b);

}  // namespace riffle::bson
