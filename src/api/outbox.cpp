#include "riffle/api/outbox.hpp"

#include "riffle/base/limits.hpp"

namespace riffle::api {
namespace {

constexpr std::size_t unsent_bytes_per_connection = 256 * kibibyte;
constexpr std::size_t gathered_bytes = 32 * kibibyte;
constexpr std::size_t small_reply_bytes = 4 * kibibyte;
constexpr Duration pause_between_spaces = std::chrono::seconds{2};

}  // namespace

bool Outbox::has_room() const {
  if (unsent_bytes() == 0) return true;
  const auto& budget = memory_.budget();
  return unsent_bytes() < unsent_bytes_per_connection &&
         (budget.has(budget.capacity() / 4) ||
          (budget.has(0) && budget.is_light(memory_.holder())));
}

bool Outbox::can_afford(std::size_t bytes) const {
  return bytes <= small_reply_bytes || memory_.can_grow(bytes);
}

Error Outbox::full() {
  return Error{Code::overloaded,
               "the reply was dropped: too many are waiting for their clients to read them"}
      .at_limit("output_bytes");
}

void Outbox::send_ahead() {
  const auto now = Clock::now();
  if (sent_ahead_at_ && (now - *sent_ahead_at_ < pause_between_spaces || unsent_bytes() > 0))
    return;
  append(sent_ahead_at_ ? " " : "{");
  sent_ahead_at_ = now;
}

void Outbox::add(std::string line) {
  if (std::exchange(sent_ahead_at_, std::nullopt)) line.erase(0, 1);
  append(std::move(line));
}

void Outbox::append(std::string line) {
  memory_.resize(memory_.size() + line.size());
  if (!waiting_.empty() && waiting_.back().size() + line.size() <= gathered_bytes) {
    waiting_.back() += line;
  } else {
    waiting_.push_back(std::move(line));
  }
}

}  // namespace riffle::api
