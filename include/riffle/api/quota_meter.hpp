#pragma once

#include <cstddef>
#include <cstdint>

#include <boost/unordered/unordered_flat_map.hpp>

#include "riffle/api/grant.hpp"
#include "riffle/base/budget.hpp"
#include "riffle/base/time.hpp"

namespace riffle::api {

/// How much of their quotas the tokens have used on this server. It is for one thread.
class QuotaMeter {
public:
  /// Counts a request that stores so many reports. Past a quota it counts nothing, and throws
  /// `overloaded`. A second's worth may come at once. A request with more reports than that passes
  /// when no other counts any more, and the next ones then wait for as long as it is worth.
  void count_request(const Grant& grant, std::size_t reports, Clock::time_point now);

  /// Counts a connection for as long as the permit lives. Throws `overloaded`.
  [[nodiscard]] Budget::Permit count_connection(const Grant& grant);

  /// Forgets the tokens of which nothing counts any more.
  void sweep(Clock::time_point now);

private:
  /// Until when what a token has used counts against each of its rates.
  struct Use {
    Clock::time_point reports;
    Clock::time_point requests;
  };

  boost::unordered_flat_map<Holder, Use> uses_;
  Budget connections_{SIZE_MAX};
};

}  // namespace riffle::api
