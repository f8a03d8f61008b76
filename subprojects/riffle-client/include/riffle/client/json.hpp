#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace riffle::client {

/// A view of one JSON value in text that someone else owns. Nothing is converted until it is asked
/// for, so numbers keep their digits. Asking for what is not there gives an empty answer.
class Json {
public:
  struct Member;

  Json() = default;
  /// Takes `text` on trust: if it is not JSON, the answers are meaningless but safe.
  explicit Json(std::string_view text) : text_(text) {}
  /// Throws a `bad_json` Error unless `text` is one JSON value in UTF-8.
  static Json checked(std::string_view text);

  /// The value as it was written; empty for a member that is absent.
  std::string_view text() const { return text_; }

  /// Null, or absent.
  bool is_null() const { return text_.empty() || text_ == "null"; }
  bool is_true() const { return text_ == "true"; }
  bool is_string() const { return text_.starts_with('"'); }
  bool is_array() const { return text_.starts_with('['); }
  bool is_object() const { return text_.starts_with('{'); }

  std::string string() const;
  std::optional<double> number() const;
  std::optional<std::int64_t> integer() const;

  Json operator[](std::string_view name) const;
  std::vector<Member> members() const;
  std::vector<Json> elements() const;

private:
  std::string_view text_;
};

struct Json::Member {
  std::string name;
  Json value;
};

/// Appends `text` as a JSON string.
void append_quoted(std::string& out, std::string_view text);

}  // namespace riffle::client
