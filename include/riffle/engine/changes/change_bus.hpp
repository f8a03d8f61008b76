#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "riffle/model/change.hpp"

namespace riffle::engine {

/// Tells whatever remembers reports that they may have changed. This server's own writes are
/// published before they are answered, and anyone's are published as a change stream brings them.
class ChangeBus {
public:
  using Subscriber = std::function<void(const std::string& collection, std::span<const Change>)>;

  /// For as long as the bus lives.
  void subscribe(Subscriber subscriber) { subscribers_.push_back(std::move(subscriber)); }

  void publish(const std::string& collection, std::span<const Change> changes) const {
    for (const auto& subscriber : subscribers_) subscriber(collection, changes);
  }

private:
  std::vector<Subscriber> subscribers_;
};

}  // namespace riffle::engine
