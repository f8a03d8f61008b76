#pragma once

#include "riffle/api/op.hpp"

namespace riffle::api::handlers {

Handler put, erase, define, undefine;
Handler get, latest, page, scan, count, aggregate, nodes, watch;
Handler open, next, prev, seek, close;
Handler oid, ping, help, info, stats, collections;
Handler auth, clients;

}  // namespace riffle::api::handlers
