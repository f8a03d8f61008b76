#include "riffle/service/outbox.hpp"

#include "riffle/base/limits.hpp"

namespace riffle::service {
namespace {

constexpr std::size_t unsent_bytes_per_connection = 256 * kibibyte;
constexpr std::size_t gathered_bytes = 32 * kibibyte;
constexpr std::size_t small_reply_bytes = 4 * kibibyte;

}  // namespace

bool Outbox::has_room() const {
  return unsent_bytes() == 0 ||
         (unsent_bytes() < unsent_bytes_per_connection && budget_.has(budget_.capacity() / 4));
}

bool Outbox::can_afford(std::size_t bytes) const {
  return bytes <= small_reply_bytes || budget_.used() == unsent_bytes() ||
         memory_.leaves_room(bytes);
}

void Outbox::send_ahead(char first) {
  if (has_sent_ahead_) return;
  add({first});
  has_sent_ahead_ = true;
}

void Outbox::add(std::string line) {
  if (std::exchange(has_sent_ahead_, false)) line.erase(0, 1);
  memory_.resize(memory_.size() + line.size());
  if (!waiting_.empty() && waiting_.back().size() + line.size() <= gathered_bytes) {
    waiting_.back() += line;
  } else {
    waiting_.push_back(std::move(line));
  }
}

}  // namespace riffle::service
