#include "support/nginx.hpp"

#include <fmt/core.h>

#include "support/operator.hpp"

namespace riffle::testing {

// It runs as one process, so that killing it leaves no worker behind.
Nginx::Nginx(std::string_view upstream, std::string_view prefix)
    : root_(fmt::format("http://127.0.0.1:{}{}", port_.number(), prefix)) {
  constexpr auto settings = R"(
    daemon off; master_process off; pid pid;
    events {{}}
    http {{
      access_log off;
      client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
      uwsgi_temp_path temp; scgi_temp_path temp;
      server {{ listen 127.0.0.1:{}; location {} {{ proxy_pass {}; }} }}
    }})";
  const auto file =
      save_as(folder_ / "nginx.conf", fmt::format(settings, port_.number(), prefix, upstream));
  process_.emplace(Words{"nginx", "-e", "stderr", "-p", folder_ / "", "-c", file});
  eventually("nginx listens", [&] {
    if (process_->has_ended()) throw std::runtime_error{"nginx ended: " + process_->output()};
    return std::filesystem::exists(folder_ / "pid");
  });
}

}  // namespace riffle::testing
