#pragma once

#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>

#include <bson/bson.h>

#include "riffle/codec/bson_element.hpp"

namespace riffle::bson {

/// A document whose bytes are held elsewhere.
class View {
public:
  class Iterator {
  public:
    [[gnu::always_inline]] explicit Iterator(std::string_view bytes) : element_(bytes) {}
    const Element& operator*() const { return element_; }
    [[gnu::always_inline]] Iterator& operator++() {
      element_.advance();
      return *this;
    }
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

}  // namespace riffle::bson
