#include "riffle/model/key.hpp"

#include <random>
#include <utility>

#include <boost/endian/conversion.hpp>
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

constexpr int seconds_bytes = 4;

void append_big_endian(std::string& out, std::uint64_t value, int bytes) {
  for (int shift = 8 * (bytes - 1); shift >= 0; shift -= 8)
    out += static_cast<char>(value >> shift);
}

// A tail has 10 bits for the millisecond, 32 for the number, and 22 for the mark.
constexpr int number_shift = 22;
constexpr int millisecond_shift = number_shift + 32;
/// Tells an arrival id from other ObjectIds.
constexpr std::uint64_t arrival_mark = 0x2A771D;

constexpr char object_id_type = '\x07';

std::optional<std::string> id_bytes_in(std::string_view key) {
  const auto parts = SeriesKey::from_text(key);
  if (!parts) return from_hex(key);
  return parts->id.starts_with(object_id_type) ? std::optional{parts->id.substr(1)} : std::nullopt;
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

std::string object_id_at(Instant time, std::uint64_t tail) {
  std::string id;
  append_big_endian(id, epoch_milliseconds(time) / 1000, seconds_bytes);
  append_big_endian(id, tail, sizeof tail);
  return id;
}

Instant time_of_object_id(std::string_view id) {
  std::int64_t seconds = 0;
  for (const unsigned char byte : id.substr(0, seconds_bytes)) seconds = seconds << 8 | byte;
  return Instant{std::chrono::seconds{seconds}};
}

std::string to_uuid_text(std::string_view bytes) {
  auto text = to_hex(bytes);
  for (const std::size_t dash : {8, 13, 18, 23}) text.insert(dash, 1, '-');
  return text;
}

std::optional<std::string> from_uuid_text(std::string_view text) {
  std::string digits{text};
  std::erase(digits, '-');
  auto bytes = from_hex(digits);
  if (!bytes || bytes->size() != uuid_bytes) return std::nullopt;
  return equal_ignoring_case(to_uuid_text(*bytes), text) ? bytes : std::nullopt;
}

ArrivalId ArrivalId::next(Instant now, std::uint32_t count) {
  thread_local std::mt19937_64 random = [] {
    std::random_device device;
    std::seed_seq seeds{device(), device(), device(), device()};
    return std::mt19937_64{seeds};
  }();
  thread_local ArrivalId last;
  // It starts in the lower half, so that counting up cannot overflow.
  if (now != last.time) last = {now, static_cast<std::uint32_t>(random()) / 2};
  return {now, std::exchange(last.number, last.number + count)};
}

std::optional<ArrivalId> ArrivalId::in_key(std::string_view key) {
  const auto id = id_bytes_in(key);
  if (!id || id->size() != object_id_bytes) return std::nullopt;
  const auto tail = boost::endian::load_big_u64(
      reinterpret_cast<const unsigned char*>(id->data() + object_id_bytes - sizeof(std::uint64_t)));
  const ArrivalId arrival{time_of_object_id(*id) + Duration{tail >> millisecond_shift},
                          static_cast<std::uint32_t>(tail >> number_shift)};
  return arrival.tail() == tail ? std::optional{arrival} : std::nullopt;
}

std::uint64_t ArrivalId::tail() const {
  const auto millisecond = static_cast<std::uint64_t>(epoch_milliseconds(time) % 1000);
  return millisecond << millisecond_shift | std::uint64_t{number} << number_shift | arrival_mark;
}

std::string ArrivalId::to_key() const { return to_hex(object_id_at(time, tail())); }

}  // namespace riffle
