#pragma once

#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>

#include <bson/bson.h>

#include "riffle/base/time.hpp"
#include "riffle/model/number.hpp"

namespace riffle::bson {

class View;

/// One key and value of a document, whose bytes must outlive it.
class Element {
public:
  bson_type_t type() const { return bson_iter_type_unsafe(&iterator_); }
  bool is(bson_type_t wanted) const { return type() == wanted; }
  std::string_view key() const {
    return {bson_iter_key_unsafe(&iterator_), bson_iter_key_len(&iterator_)};
  }
  /// The whole element: type, key and value.
  std::string_view bytes() const;

  // Each of these gives nothing for a value of another type.
  /// A string or a symbol, which MongoDB holds equal.
  std::optional<std::string_view> text() const;
  /// A decimal becomes the nearest double.
  std::optional<Number> number() const;
  std::optional<Instant> date() const;
  std::optional<std::string_view> object_id() const;
  /// An object's members or an array's items; otherwise empty.
  View members() const;

  const bson_iter_t* get() const { return &iterator_; }

private:
  friend class View;

  bson_iter_t iterator_;
};

/// A document whose bytes are held elsewhere.
class View {
public:
  class Iterator {
  public:
    explicit Iterator(std::string_view bytes);
    const Element& operator*() const { return element_; }
    void operator++() { ended_ = !bson_iter_next(&element_.iterator_); }
    bool operator==(std::default_sentinel_t /*end*/) const { return ended_; }

  private:
    Element element_;
    bool ended_ = true;
  };

  /// The empty document.
  View() = default;
  explicit View(std::string_view bytes) : bytes_(bytes) {}
  explicit View(const bson_t* document);

  /// Whether bytes from outside are a well-formed document.
  static bool is_valid(std::string_view bytes);

  std::string_view bytes() const { return bytes_; }
  bool empty() const { return bytes_.size() <= empty_bytes.size(); }
  Iterator begin() const { return Iterator{bytes_}; }
  static std::default_sentinel_t end() { return {}; }

  std::optional<Element> find(std::string_view key) const;

  // For MongoDB's replies: the value of a member, or zero or empty if it has none of that type.
  std::string_view text(std::string_view key) const;
  std::int64_t integer(std::string_view key) const;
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

}  // namespace riffle::bson
