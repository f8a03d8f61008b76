#include "riffle/model/object_id.hpp"

namespace riffle {
namespace {

constexpr int seconds_bytes = 4;

void append_big_endian(std::string& out, std::uint64_t value, int bytes) {
  for (int shift = 8 * (bytes - 1); shift >= 0; shift -= 8)
    out += static_cast<char>(value >> shift);
}

}  // namespace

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

}  // namespace riffle
