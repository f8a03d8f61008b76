#include "riffle/api/http/routes.hpp"

#include <algorithm>
#include <array>

namespace riffle::api::http {
namespace {

constexpr std::string_view spring_base = "/dcp/reportQuery/dcpNodeReportedInfo";

/// `name` is how counters, logs and `clients` show it.
constexpr Op route_op(std::string_view name, Handler* handle, Role needs) {
  return {.name = name,
          .handle = handle,
          .needs = needs,
          .uses_coll = false,
          .has_foreign_fields = true};
}

constexpr std::array route_table{
    Route{"GET", "", "/healthz", Format::text,
          route_op("http_healthz", handlers::health, Role::guest)},
    Route{"GET", "", "/readyz", Format::text,
          route_op("http_readyz", handlers::readiness, Role::guest)},
    Route{"GET", "", "/metrics", Format::prometheus,
          route_op("http_metrics", handlers::metrics, Role::guest)},
    Route{"POST", spring_base, "/latest", Format::spring,
          route_op("http_latest", handlers::spring_latest, Role::read)},
    Route{"POST", spring_base, "/page", Format::spring,
          route_op("http_page", handlers::spring_page, Role::read)},
    Route{"POST", spring_base, "/aggregateData", Format::spring,
          route_op("http_aggregate", handlers::spring_aggregate, Role::read)},
    Route{"GET", spring_base, "/", Format::spring,
          route_op("http_get", handlers::spring_get, Role::read)},
};

bool matches(const Route& route, std::string_view path) {
  if (!path.starts_with(route.base)) return false;
  path.remove_prefix(route.base.size());
  if (!route.path.ends_with('/')) return path == route.path;
  return path.starts_with(route.path) && path.size() > route.path.size() &&
         path.find('/', route.path.size()) == std::string_view::npos;
}

}  // namespace

const Route* find_route(std::string_view path) {
  const auto* route =
      std::ranges::find_if(route_table, [path](const Route& row) { return matches(row, path); });
  return route == route_table.end() ? nullptr : route;
}

}  // namespace riffle::api::http
