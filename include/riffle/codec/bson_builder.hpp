#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <boost/container/small_vector.hpp>

#include "riffle/codec/bson_view.hpp"

namespace riffle::bson {

/// A document that owns its bytes.
class Document {
public:
  Document() : Document(View{}) {}
  explicit Document(View view) : bytes_(view.bytes()) {}

  View view() const { return View{bytes_}; }
  operator View() const { return view(); }
  std::string release() && { return std::move(bytes_); }

  friend bool operator==(const Document&, const Document&) = default;

private:
  std::string bytes_;
};

/// A document that is to be added as an array.
struct Array {
  Document items;
};

/// The 12 bytes of an ObjectId.
struct ObjectId {
  std::string_view bytes;
};

struct Binary {
  bson_subtype_t subtype;
  std::string_view bytes;
};

struct Timestamp {
  std::uint64_t value;
};

struct MinKey {};

/// A document in the form that libbson and libmongoc write to.
class Writable {
public:
  Writable() { bson_init(&document_); }
  Writable(const Writable&) = delete;
  Writable& operator=(const Writable&) = delete;
  ~Writable() { bson_destroy(&document_); }

  bson_t* get() { return &document_; }
  View view() const { return View{&document_}; }

private:
  bson_t document_;
};

/// Builds a document or an array. A usual report is built on the stack, where libbson would
/// allocate twice. Throws `std::length_error` for a key with a NUL.
class Builder {
public:
  Builder() : bytes_(View{}.bytes().begin(), View{}.bytes().end()) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  void add(std::string_view key, std::string_view text);
  void add(std::string_view key, const char* text) { add(key, std::string_view{text}); }
  void add(std::string_view key, bool truth) { add_fixed(BSON_TYPE_BOOL, key, truth); }
  void add(std::string_view key, std::int32_t number) { add_fixed(BSON_TYPE_INT32, key, number); }
  void add(std::string_view key, std::int64_t number) { add_fixed(BSON_TYPE_INT64, key, number); }
  void add(std::string_view key, double real) { add_fixed(BSON_TYPE_DOUBLE, key, real); }
  void add(std::string_view key, std::nullptr_t) { add_element(BSON_TYPE_NULL, key, 0); }
  void add(std::string_view key, Instant date);
  void add(std::string_view key, View object) {
    add_bytes(BSON_TYPE_DOCUMENT, key, object.bytes());
  }
  void add(std::string_view key, const Array& array);
  void add(std::string_view key, ObjectId id) { add_bytes(BSON_TYPE_OID, key, id.bytes); }
  void add(std::string_view key, Binary binary);
  void add(std::string_view key, Timestamp time) { add_fixed(BSON_TYPE_TIMESTAMP, key, time); }
  void add(std::string_view key, MinKey /*lowest*/) { add_element(BSON_TYPE_MINKEY, key, 0); }
  /// The element's value, under another key.
  void add(std::string_view key, const Element& element);

  /// Adds nothing for an absent value.
  template <class Value>
  void add(std::string_view key, const std::optional<Value>& maybe) {
    if (maybe) add(key, *maybe);
  }

  /// In 32 bits where it fits, as MongoDB's drivers store integers.
  void add_compact(std::string_view key, std::int64_t integer);
  void add_all(View members);

  /// The key of an array's next item.
  std::string next_index() { return std::to_string(items_++); }
  void push(const auto& item) { add(next_index(), item); }

  View view() const { return View{{bytes_.data(), bytes_.size()}}; }
  Document document() const { return Document{view()}; }
  Array array() const { return {document()}; }

private:
  static constexpr std::size_t stack_bytes = 256;

  /// Lengthens the document, and returns where the new bytes go.
  char* extend(std::size_t bytes);
  /// Adds an element, and returns where its value goes.
  char* add_element(bson_type_t type, std::string_view key, std::size_t value_bytes);
  void add_bytes(bson_type_t type, std::string_view key, std::string_view value);

  /// BSON stores numbers as the machine does.
  void add_fixed(bson_type_t type, std::string_view key, auto number) {
    std::memcpy(add_element(type, key, sizeof number), &number, sizeof number);
  }

  /// Always a whole document.
  boost::container::small_vector<char, stack_bytes> bytes_;
  std::size_t items_ = 0;
};

inline void add_pairs(Builder& /*builder*/) {}

void add_pairs(Builder& builder, std::string_view key, const auto& value, const auto&... rest) {
  builder.add(key, value);
  add_pairs(builder, rest...);
}

/// A document from keys and values in turn: `object("limit", 5, "sort", object("_id", 1))`.
Document object(const auto&... keys_and_values) {
  Builder builder;
  add_pairs(builder, keys_and_values...);
  return builder.document();
}

Array array(const auto&... items) {
  Builder builder;
  (builder.push(items), ...);
  return builder.array();
}

/// The members of each document in turn.
Document concat(const auto&... documents) {
  Builder builder;
  (builder.add_all(documents), ...);
  return builder.document();
}

}  // namespace riffle::bson
