#include "riffle/model/page.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"

namespace riffle {
namespace {

// A bookmark is its version, then in hexadecimal the signature, the place and a checksum.
constexpr std::string_view bookmark_version = "b1";
constexpr std::size_t word_digits = 8;

std::uint32_t checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace

std::uint32_t signature_of(std::string_view description) { return checksum(description); }

std::string to_bookmark(const Position& position) {
  const auto body =
      fmt::format("{}{:08x}{}", bookmark_version, position.signature, to_hex(position.place));
  return fmt::format("{}{:08x}", body, checksum(body));
}

Position from_bookmark(std::string_view bookmark, std::string_view field) {
  if (bookmark.size() > bookmark_version.size() + 2 * word_digits) {
    const auto body = bookmark.substr(bookmark_version.size());
    Position position;
    std::from_chars(body.begin(), body.begin() + word_digits, position.signature, 16);
    position.place = from_hex(body.substr(word_digits, body.size() - 2 * word_digits)).value_or("");
    if (to_bookmark(position) == bookmark) return position;
  }
  throw Error{Code::bad_bookmark,
              fmt::format("{} is damaged or is no bookmark; give a page's first or last", field),
              field};
}

std::shared_ptr<const Walk> going_by(Walk walk, const ScopeAndLabels& given) {
  walk.selection.go_by(given);
  return std::make_shared<const Walk>(std::move(walk));
}

Start opposite(const Start& start) {
  if (const auto* past = std::get_if<Past>(&start)) return At{past->position};
  if (const auto* at = std::get_if<At>(&start)) return Past{at->position};
  return start;
}

std::optional<Move> onward(const Move& move, const Page& page) {
  const bool is_forward = move.travel == Travel::forward;
  if (!(is_forward ? page.has_next : page.has_prev)) return std::nullopt;
  return Move{Past{is_forward ? *page.last : *page.first}, move.travel, move.limit};
}

}  // namespace riffle
