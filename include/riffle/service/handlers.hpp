#pragma once

#include "riffle/service/op.hpp"

namespace riffle::service::handlers {

Handler put, erase, define;
Handler get, latest, page, scan, aggregate, nodes, watch;
Handler open, next, prev, seek, close;
Handler oid, ping, help, info, stats, collections;
Handler auth, clients;

}  // namespace riffle::service::handlers
