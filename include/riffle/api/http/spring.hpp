#pragma once

#include <string>
#include <string_view>

#include "riffle/api/http/format.hpp"

namespace riffle::api::http {

/// Puts an error in the Spring service's envelope.
class SpringFormat final : public Format {
public:
  HttpResponse refuse(const Error& error, std::string_view id) const override;
};

}  // namespace riffle::api::http
