#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace riffle::json {

enum class Kind : std::uint8_t { null, boolean, number, string, array, object };

/// One value in a Tree's flat list. The values inside it follow directly.
struct TapeEntry {
  /// Where its key begins in the tree's text. Its own text follows the key.
  std::uint32_t start = 0;
  std::uint32_t key_size = 0;
  /// Bytes of text, or members of an array or object.
  std::uint32_t size = 0;
  /// Entries, this one included.
  std::uint32_t span = 1;
  Kind kind = Kind::null;
};

/// A view of a value in a Tree. It is also the iterator over its siblings.
class Value {
public:
  Value(const TapeEntry* entry, const char* text) : entry_(entry), text_(text) {}

  Kind kind() const { return entry_->kind; }
  bool is(Kind kind) const { return entry_->kind == kind; }
  bool is_true() const { return is(Kind::boolean) && text() == "true"; }
  /// A number without a fraction or an exponent.
  bool is_integer() const;

  /// Its name in the object that holds it.
  std::string_view key() const { return {text_ + entry_->start, entry_->key_size}; }
  /// A string's content, or a number or boolean as it was written.
  std::string_view text() const { return {key().end(), is_container() ? 0 : entry_->size}; }

  std::size_t size() const { return is_container() ? entry_->size : 0; }
  /// This value and those inside it, at every depth.
  std::size_t count_with_nested() const { return entry_->span; }
  Value begin() const { return {entry_ + 1, text_}; }
  Value end() const { return {entry_ + entry_->span, text_}; }
  std::optional<Value> find(std::string_view key) const;
  /// A key that an object has more than once.
  std::optional<std::string_view> repeated_key() const;

  Value operator*() const { return *this; }
  Value& operator++() { return *this = end(); }
  friend bool operator==(const Value&, const Value&) = default;

private:
  bool is_container() const { return entry_->kind >= Kind::array; }

  const TapeEntry* entry_;
  const char* text_;
};

/// Parsed JSON that keeps what a DOM would lose: repeated keys, and the digits of numbers.
class Tree {
public:
  /// Replaces the content. Throws `bad_json` or `too_large`, keeping what was read by then.
  void parse(std::string_view text);

  /// Frees the memory that an unusually large text needed.
  void shrink();

  /// Keeps only the members of a root object, with any array or object among them emptied, and
  /// frees the rest.
  void drop_nested();

  Value root() const;

private:
  class Handler;

  std::vector<TapeEntry> tape_;
  std::string text_;
};

}  // namespace riffle::json
