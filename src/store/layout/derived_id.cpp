#include "riffle/store/layout/derived_id.hpp"

#include <array>
#include <numeric>
#include <stdexcept>

#include <fmt/compile.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "riffle/model/key.hpp"

namespace riffle::store {
namespace {

std::uint64_t hash_of_report(std::string_view node, Instant time, const codec::Data& data) {
  fmt::memory_buffer input;
  fmt::format_to(fmt::appender{input}, FMT_COMPILE("{}\n{}\n{}"), node, epoch_milliseconds(time),
                 data.canonical().view().bytes());
  // Looking the algorithm up takes a lock, and longer than hashing a report does.
  static const auto* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (EVP_Digest(input.data(), input.size(), digest.data(), nullptr, sha256, nullptr) == 0) {
    throw std::runtime_error{"OpenSSL could not compute SHA-256"};
  }
  return std::accumulate(digest.begin(), digest.begin() + 8, std::uint64_t{0},
                         [](std::uint64_t high, auto byte) { return high << 8 | byte; });
}

}  // namespace

std::string derived_id(std::string_view node, Instant time, const codec::Data& data,
                       unsigned attempt) {
  return object_id_at(time, hash_of_report(node, time, data) + attempt);
}

std::string id_for(const Report& report, const Shape& shape, bson::View data, unsigned attempt) {
  const auto time = report.time - report.time.time_since_epoch() % shape.tick();
  const auto node = shape.spelling_of(report.node);
  if (!report.arrival_id) return derived_id(node, time, {data, shape}, attempt);
  auto arrival = *report.arrival_id;
  // The numbers just above a taken one are likely to be taken too, so this leaps away from them.
  if (attempt > 0) {
    arrival.number +=
        static_cast<std::uint32_t>(hash_of_report(node, time, {data, shape})) + attempt;
  }
  // Without a time field, the id's second is the report's time. With one, the second of arrival
  // keeps the order within a tick that is longer.
  return object_id_at(shape.time_field ? arrival.time : time, arrival.tail());
}

}  // namespace riffle::store
