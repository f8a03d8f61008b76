#include "riffle/model/series_key.hpp"

#include <fmt/compile.h>

#include "riffle/base/text.hpp"

namespace riffle {

std::string SeriesKey::to_text() const {
  return fmt::format(FMT_COMPILE("t{}_{}_{}"), epoch_milliseconds(time), to_hex(id), node);
}

std::optional<SeriesKey> SeriesKey::from_text(std::string_view text) {
  const auto first = text.find('_');
  const auto second = text.find('_', first + 1);
  if (!text.starts_with('t') || second == std::string_view::npos) return std::nullopt;
  const auto milliseconds = to_number<std::int64_t>(text.substr(1, first - 1));
  auto id = from_hex(text.substr(first + 1, second - first - 1));
  if (!milliseconds || !id || id->empty()) return std::nullopt;
  return SeriesKey{Instant{Duration{*milliseconds}}, std::move(*id),
                   std::string{text.substr(second + 1)}};
}

}  // namespace riffle
