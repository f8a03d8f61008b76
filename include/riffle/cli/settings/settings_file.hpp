#pragma once

#include <span>
#include <string>

#include "riffle/cli/settings/setting.hpp"

namespace riffle::cli {

/// Sets what a TOML file gives. Throws an Error that names the key and the line at fault.
void read_settings_file(const std::string& path, std::span<Setting> settings);

}  // namespace riffle::cli
