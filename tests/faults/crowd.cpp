#include "faults/crowd.hpp"

#include <utility>

namespace riffle::testing {

Crowd::Crowd(int size, const Routine& routine) {
  for (int member = 0; member < size; ++member) {
    members_.push_back(std::async(std::launch::async, routine, member, stop_.get_token()));
  }
}

void Crowd::finish() {
  stop_.request_stop();
  for (auto& member : std::exchange(members_, {})) member.get();
}

}  // namespace riffle::testing
