#pragma once

#include <string>
#include <string_view>

#include "riffle/api/http/format.hpp"

namespace riffle::api::http {

/// The Spring service's envelope around `data`, which is JSON.
std::string success_body(std::string_view data);

/// Its envelope around an error.
class SpringFormat final : public Format {
public:
  HttpResponse refuse(const Error& error, std::string_view id) const override;
};

}  // namespace riffle::api::http
