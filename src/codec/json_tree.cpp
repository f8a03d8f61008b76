#include "riffle/codec/json_tree.hpp"

#include <algorithm>
#include <utility>

#include <boost/json/basic_parser_impl.hpp>
#include <fmt/core.h>

#include "riffle/base/error.hpp"
#include "riffle/base/limits.hpp"
#include "riffle/base/text.hpp"

namespace riffle::json {
namespace {

// Past anything that MongoDB stores, so that data which is too deep fails as one report.
constexpr std::size_t parsed_depth = 512;
constexpr std::size_t kept_bytes = 4 * kibibyte;
constexpr std::size_t few_members = 16;
constexpr TapeEntry null_token;

}  // namespace

bool Value::is_integer() const {
  return is(Kind::number) &&
         std::ranges::none_of(text(), [](char c) { return c == '.' || c == 'e' || c == 'E'; });
}

std::optional<Value> Value::find(std::string_view key) const {
  if (!is(Kind::object)) return std::nullopt;
  for (const auto member : *this) {
    if (is_same_word(member.key(), key)) return member;
  }
  return std::nullopt;
}

std::optional<std::string_view> Value::repeated_key() const {
  if (size() <= few_members) {
    for (const auto member : *this) {
      if (find(member.key()) != member) return member.key();
    }
    return std::nullopt;
  }
  std::vector<std::string_view> keys;
  keys.reserve(size());
  for (const auto member : *this) keys.push_back(member.key());
  std::ranges::sort(keys);
  const auto repeated = std::ranges::adjacent_find(keys);
  return repeated == keys.end() ? std::nullopt : std::optional{*repeated};
}

/// Receives the events of Boost.JSON's parser.
class Tree::Handler {
  using Text = boost::json::string_view;
  using Failure = boost::system::error_code;

public:
  static constexpr std::size_t max_array_size = -1;
  static constexpr std::size_t max_object_size = -1;
  static constexpr std::size_t max_string_size = -1;
  static constexpr std::size_t max_key_size = -1;

  explicit Handler(Tree& tree) : tape_(tree.tape_), text_(tree.text_) {}

  bool on_array_begin(Failure& /*error*/) { return open(Kind::array); }
  bool on_object_begin(Failure& /*error*/) { return open(Kind::object); }
  bool on_array_end(std::size_t size, Failure& /*error*/) { return close(size); }
  bool on_object_end(std::size_t size, Failure& /*error*/) { return close(size); }
  bool on_key_part(Text part, std::size_t /*size*/, Failure& /*error*/) { return keep(part); }
  bool on_string_part(Text part, std::size_t /*size*/, Failure& /*error*/) { return keep(part); }
  bool on_number_part(Text part, Failure& /*error*/) { return keep(part); }
  bool on_key(Text part, std::size_t size, Failure& /*error*/) {
    key_size_ = size;
    return keep(part);
  }
  bool on_string(Text part, std::size_t /*size*/, Failure& /*error*/) {
    return add(Kind::string, part);
  }
  bool on_int64(std::int64_t /*value*/, Text part, Failure& /*error*/) { return number(part); }
  bool on_uint64(std::uint64_t /*value*/, Text part, Failure& /*error*/) { return number(part); }
  bool on_double(double /*value*/, Text part, Failure& /*error*/) { return number(part); }
  bool on_bool(bool truth, Failure& /*error*/) {
    return add(Kind::boolean, truth ? "true" : "false");
  }
  bool on_null(Failure& /*error*/) { return add(Kind::null, {}); }
  static bool on_document_begin(Failure& /*error*/) { return true; }
  static bool on_document_end(Failure& /*error*/) { return true; }
  static bool on_comment_part(Text /*part*/, Failure& /*error*/) { return true; }
  static bool on_comment(Text /*part*/, Failure& /*error*/) { return true; }

  /// Leaves a well-formed tree after a failure.
  void close_all() {
    while (innermost_ != none) close(0);
  }

private:
  static constexpr std::uint32_t none = -1;

  bool keep(Text part) {
    text_.append(part.data(), part.size());
    return true;
  }

  bool number(Text part) { return add(Kind::number, part); }

  bool add(Kind kind, Text last_part) {
    keep(last_part);
    const auto end = static_cast<std::uint32_t>(text_.size());
    tape_.push_back({start_, key_size_, end - start_ - key_size_, 1, kind});
    start_ = end;
    key_size_ = 0;
    return true;
  }

  // While a container is open, its span holds the index of the one around it.
  bool open(Kind kind) {
    add(kind, {});
    tape_.back().span = std::exchange(innermost_, tape_.size() - 1);
    return true;
  }

  bool close(std::size_t size) {
    auto& entry = tape_[innermost_];
    entry.size = size;
    innermost_ = std::exchange(entry.span, tape_.size() - innermost_);
    return true;
  }

  std::vector<TapeEntry>& tape_;
  std::string& text_;
  std::uint32_t start_ = 0;
  std::uint32_t key_size_ = 0;
  std::uint32_t innermost_ = none;
};

void Tree::parse(std::string_view text) {
  tape_.clear();
  text_.clear();
  boost::json::parse_options options;
  options.max_depth = parsed_depth;
  options.numbers = boost::json::number_precision::none;
  boost::json::basic_parser<Handler> parser{options, *this};
  boost::system::error_code failure;
  const auto read = parser.write_some(false, text.data(), text.size(), failure);
  if (!failure && read == text.size()) return;

  parser.handler().close_all();
  if (failure == boost::json::error::too_deep) {
    throw Error{Code::too_large, fmt::format("the JSON is nested over {} deep", parsed_depth)}
        .at_limit("data_depth");
  }
  throw Error{Code::bad_json,
              fmt::format("not JSON at byte {}: {}", read + 1,
                          failure ? failure.message() : "more follows the value on its line")};
}

void Tree::drop_nested() {
  std::vector<TapeEntry> tape{{.kind = Kind::object}};
  std::string text;
  for (std::size_t at = 1; root().is(Kind::object) && at < tape_.size(); at += tape_[at].span) {
    const Value member{&tape_[at], text_.data()};
    tape.push_back({static_cast<std::uint32_t>(text.size()), tape_[at].key_size,
                    static_cast<std::uint32_t>(member.text().size()), 1, member.kind()});
    text.append(member.key()).append(member.text());
  }
  tape.front().span = tape.size();
  tape.front().size = tape.size() - 1;
  tape_.swap(tape);
  text_.swap(text);
}

void Tree::shrink() {
  if (tape_.capacity() * sizeof(TapeEntry) + text_.capacity() <= kept_bytes) return;
  std::vector<TapeEntry>{}.swap(tape_);
  std::string{}.swap(text_);
}

Value Tree::root() const { return {tape_.empty() ? &null_token : tape_.data(), text_.data()}; }

}  // namespace riffle::json
