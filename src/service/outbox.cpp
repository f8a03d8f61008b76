#include "riffle/service/outbox.hpp"

#include "riffle/base/limits.hpp"

namespace riffle::service {
namespace {

constexpr std::size_t unsent_bytes_per_connection = 256 * kibibyte;
constexpr std::size_t gathered_bytes = 32 * kibibyte;
constexpr std::size_t small_reply_bytes = 4 * kibibyte;
constexpr std::size_t ordinary_reply_bytes = 512 * kibibyte;

}  // namespace

bool Outbox::has_room() const {
  return unsent_bytes() == 0 ||
         (unsent_bytes() < unsent_bytes_per_connection && budget_.has(budget_.capacity() / 4));
}

// The last quarter of the budget is kept for replies of ordinary size, so that a few clients who
// leave huge ones unread cannot shut out the rest.
bool Outbox::can_afford(std::size_t bytes) const {
  if (bytes <= small_reply_bytes || budget_.used() == unsent_bytes()) return true;
  return budget_.has(bytes <= ordinary_reply_bytes ? bytes : bytes + budget_.capacity() / 4);
}

void Outbox::add(std::string line) {
  memory_.resize(memory_.size() + line.size());
  if (!waiting_.empty() && waiting_.back().size() + line.size() <= gathered_bytes) {
    waiting_.back() += line;
  } else {
    waiting_.push_back(std::move(line));
  }
}

}  // namespace riffle::service
