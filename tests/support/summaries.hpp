#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "riffle/base/time.hpp"
#include "riffle/model/definition.hpp"
#include "support/operator.hpp"
#include "support/replies.hpp"

// For tests of summaries and of retention by time, in the collection `reports`.
namespace riffle::testing {

inline constexpr std::int64_t hour_s = 3'600;
inline constexpr std::int64_t day_s = 24 * hour_s;

/// The start of a UTC day, in epoch seconds. The first call waits if midnight is near, so that the
/// horizon stands still during a test.
std::int64_t days_ago(std::int64_t count);

/// As short as the deployment can keep to.
Duration short_lag(const Deployment& mongo = Deployment::shared());
/// Such a server also deletes reports as soon as their summaries are final.
Words with_short_lag(const Deployment& mongo = Deployment::shared());

/// Every figure that slots can answer.
List figures_of_slots();

/// Waits until the server says that the summaries are current.
void await_summaries(Wire& wire);

/// Waits until the server's answers must reflect every write that has been made, by anyone.
void await_others_writes(Wire& wire, Duration lag = short_lag());

/// Where two replies first differ by more than the rounding of doubles. Empty if they do not.
std::string difference_between(const Json& actual, const Json& expected);

/// The reply to an `agg` or a `count`. It is asked again if it read rows at a moment when the
/// summaries may have been further behind than `short_lag`, as they can be on a busy machine.
Json ask_while_current(Wire& wire, std::string_view request, const Object& more = {});

/// As if the maintainer's lease had run out.
void end_lease(const Database& database);

/// The collection that has the summaries.
std::string companion_in(const Database& database);

/// As another program would store it in the layout `key`, or with `is_indexed` in `index`.
Object document_of(std::string_view node, std::int64_t second, Object data,
                   bool is_indexed = false);

/// Sends one statement of an `update` or a `delete` command, for every document that it finds.
void update_where(const Database& database, std::string_view collection, const Json& filter,
                  const Json& update);
void delete_where(const Database& database, const Json& filter);

}  // namespace riffle::testing
