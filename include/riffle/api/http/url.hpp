#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace riffle::api::http {

/// Undoes `%XX` escapes. Throws `bad_request`.
std::string percent_decoded(std::string_view text);
std::string percent_encoded(std::string_view text);
/// Escapes only `%` and what is not printable ASCII, so that a sentence in a header can be read.
std::string header_text(std::string_view text);

/// What comes before the query, still escaped.
std::string_view path_of(std::string_view target);

struct Parameter {
  std::string name;
  std::string value;
};

/// A URL's query, as a form encodes it: `+` is a space.
class Query {
public:
  Query() = default;
  /// Throws `bad_request` for a broken escape, or for text that is not UTF-8.
  explicit Query(std::string_view target);

  /// Removes a parameter, and gives its value. Throws `bad_request` if it is there twice.
  std::optional<std::string> take(std::string_view name);

  const std::vector<Parameter>& parameters() const { return parameters_; }

private:
  std::vector<Parameter> parameters_;
};

}  // namespace riffle::api::http
