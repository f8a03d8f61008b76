#pragma once

#include <string>
#include <vector>

namespace riffle::api::http {

/// For `/v1`, the routes of InfluxDB, and the web page.
struct ApiSettings {
  bool is_on = false;
  /// The sites whose pages may call it, besides its own.
  std::vector<std::string> origins;
  /// The names under which a server without tokens may be reached, besides `localhost`.
  std::vector<std::string> hosts;
  std::vector<std::string> influx_node_tags{"node",    "device", "device_id",
                                            "dev_eui", "sensor", "host"};
};

}  // namespace riffle::api::http
