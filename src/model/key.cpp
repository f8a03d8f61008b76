#include "riffle/model/key.hpp"

#include <fmt/compile.h>

#include "riffle/base/text.hpp"

namespace riffle {
namespace {

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string out;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    out.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  out += text;
  return out;
}

}  // namespace

std::string escape_node(std::string_view node) { return replace_all(node, ".", escaped_dot); }

std::string unescape_node(std::string_view escaped) {
  const bool has_escape = escaped.find(escaped_dot) != std::string_view::npos;
  return has_escape ? replace_all(escaped, escaped_dot, ".") : std::string{escaped};
}

std::string to_key(std::string_view node, Instant time, Precision precision) {
  return fmt::format(FMT_COMPILE("{}.{:0{}}"), escape_node(node),
                     time.time_since_epoch() / tick_for(precision), digits_for(precision));
}

std::optional<KeyParts> to_key_parts(std::string_view key) {
  const auto dot = key.find('.');
  if (dot == 0 || dot == std::string_view::npos) return std::nullopt;
  const auto digits = key.substr(dot + 1);
  const auto precision = digits.size() == digits_for(Precision::s) ? Precision::s : Precision::ms;
  const auto ticks = to_number<std::uint64_t>(digits);
  if (!ticks || digits.size() != digits_for(precision)) return std::nullopt;
  return KeyParts{unescape_node(key.substr(0, dot)),
                  Instant{static_cast<std::int64_t>(*ticks) * tick_for(precision)}, precision};
}

}  // namespace riffle
