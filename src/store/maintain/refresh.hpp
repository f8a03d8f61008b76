#pragma once

#include "riffle/store/maintain/step.hpp"

// Each of these summarises some stale days again and commits them. It returns whether it found any.
namespace riffle::store {

/// Those that are due, and have been left alone for a while.
bool refresh_due_days(const Step& step);

/// Those that start in the window, however lately they have changed.
bool refresh_days_in(const Step& step, Window days);

/// Likewise some of the packed days among these that are not in the archive. Those before its edge
/// are in it afterwards.
bool refresh_packed_days(const Step& step, Window days);
/// Likewise some of the packed days among these, which must be about to become final. A pack must
/// not outlive its reports.
bool replace_packs_by_stats(const Step& step, Window days);

}  // namespace riffle::store
