#pragma once

#include <span>
#include <string_view>

namespace riffle::api::http {

struct EmbeddedFile {
  std::string_view name;
  std::string_view content;
};

/// `tools/embed` writes its definition during the build.
std::span<const EmbeddedFile> embedded_files();

}  // namespace riffle::api::http
