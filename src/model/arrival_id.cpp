#include "riffle/model/arrival_id.hpp"

#include <random>

#include <boost/endian/conversion.hpp>

#include "riffle/base/text.hpp"
#include "riffle/model/object_id.hpp"
#include "riffle/model/series_key.hpp"

namespace riffle {
namespace {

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

ArrivalId ArrivalId::next(Instant now) {
  thread_local std::mt19937_64 random = [] {
    std::random_device device;
    std::seed_seq seeds{device(), device(), device(), device()};
    return std::mt19937_64{seeds};
  }();
  thread_local ArrivalId last;
  // It starts in the lower half, so that counting up cannot overflow.
  if (now != last.time) last = {now, static_cast<std::uint32_t>(random()) / 2};
  ++last.number;
  return last;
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
