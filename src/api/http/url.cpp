#include "riffle/api/http/url.hpp"

#include <algorithm>

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"

namespace riffle::api::http {
namespace {

std::string form_decoded(std::string text) {
  std::ranges::replace(text, '+', ' ');
  text = percent_decoded(text);
  if (!is_utf8(text)) throw bad_field("the query", "is not UTF-8");
  return text;
}

}  // namespace

// Not by Boost.URL, whose decoder needs a compiled library that is newer than Debian's.
std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (auto at = text.find('%'); at != std::string_view::npos; at = text.find('%')) {
    const auto byte = from_hex(text.substr(at + 1, 2)).value_or("");
    if (byte.empty()) throw bad_field("the URL", "has a % without two hexadecimal digits");
    decoded.append(text.substr(0, at)).append(byte);
    text.remove_prefix(at + 3);
  }
  return decoded.append(text);
}

std::string percent_encoded(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

std::string header_text(std::string_view text) {
  return boost::urls::encode(text, [](char c) { return c >= ' ' && c <= '~' && c != '%'; });
}

std::string_view path_of(std::string_view target) { return target.substr(0, target.find('?')); }

Query::Query(std::string_view target) {
  auto rest = target.substr(std::min(path_of(target).size() + 1, target.size()));
  while (!rest.empty()) {
    auto parameter = take_until(rest, '&');
    if (parameter.empty()) continue;
    const auto name = take_until(parameter, '=');
    parameters_.push_back({form_decoded(std::string{name}), form_decoded(std::string{parameter})});
  }
}

std::optional<std::string> Query::take(std::string_view name) {
  const auto found = std::ranges::find(parameters_, name, &Parameter::name);
  if (found == parameters_.end()) return std::nullopt;
  auto value = std::move(found->value);
  parameters_.erase(found);
  if (take(name)) throw bad_field(name, "is given twice");
  return value;
}

}  // namespace riffle::api::http
