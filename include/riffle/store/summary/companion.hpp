#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "riffle/store/storage/collection.hpp"
#include "riffle/store/summary/stored_day.hpp"

// A definition that needs a maintainer names a companion: a collection that has the maintainer's
// state, and the summaries. Its name is its own, so it follows a rename and survives a restore.
namespace riffle::store {

/// The `_id` of the maintainer's state.
inline constexpr std::string_view state_id = "state";
/// On `node` and `day`.
inline constexpr std::string_view node_index = "node";

/// On `due` and `day`, of the stale days alone.
inline constexpr std::string_view due_index = "due";

/// Text that no other call anywhere gives.
std::string unique_name();

std::string new_companion_name();
/// With its indexes and a state, where it lacks them.
void create_companion(Link& link, const std::string& name);
void drop_companion(Link& link, const std::string& name);

/// Passes every node's days that start in the window.
bson::Document filter_of_all_days(Window days);

/// Of the slots with rows. `final` leaves out those that their day lists as `live`.
enum class SlotKind : std::uint8_t { all, final };

/// How many the days that pass the filter have.
std::int64_t count_slots(Link& link, const std::string& companion, bson::View filter,
                         SlotKind kind);

/// For days before the definition's `final_before`.
void make_all_slots_final(Link& link, const std::string& companion, Window days);

/// Whether any of these days has a summary.
bool has_slots(Link& link, const std::string& companion, Window days);

/// Passes the stale days that start in the window, and are due by that time.
bson::Document filter_of_stale_days(Window days, Instant due_by);
/// It stops counting at 100,000.
std::int64_t count_stale_days(Link& link, const std::string& companion, Window days,
                              Instant due_by);

/// When the first of these days that is stale will be due, if any will.
std::optional<Instant> first_due(Link& link, const std::string& companion, Window days);

/// The first stale days to be due: as many as one step of a maintainer can take.
std::vector<StoredDay> find_stale_days(Link& link, const std::string& companion, Window days,
                                       Instant due_by);

}  // namespace riffle::store
