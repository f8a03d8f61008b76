#pragma once

#include <string>

namespace riffle {

/// A file's text, less any byte-order mark. Throws an Error that says why it cannot be read.
std::string read_text_file(const std::string& path);

}  // namespace riffle
