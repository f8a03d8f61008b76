#pragma once

#include "riffle/store/layout/layout.hpp"

// What every way of writing does for one attempt at a report.
namespace riffle::store {

/// Gives an unsettled write its document. False if it is settled, by that or before.
bool prepare(Write& write, const Layout& layout);

/// The outcome of a report whose document MongoDB has refused.
Error refusal(const MongoError& error);

}  // namespace riffle::store
