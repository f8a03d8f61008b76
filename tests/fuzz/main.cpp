// libFuzzer's entry points. RIFFLE_FUZZ names the target, and without it the names are listed.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "fuzz/target.hpp"

namespace riffle::fuzz {
namespace {

constexpr std::array targets{&framing, &requests,      &json_to_bson,  &bson_to_json,
                             &times,   &bookmarks,     &imports,       &points,
                             &packs,   &damaged_packs, &damaged_stats, &tokens_file};

const Target* chosen = nullptr;

const Target& choose_target() {
  const char* name = secure_getenv("RIFFLE_FUZZ");
  for (const auto* target : targets) {
    if (name != nullptr && target->name == name) return *target;
  }
  for (const auto* target : targets) std::cout << target->name << '\n';
  std::cout.flush();
  std::quick_exit(name == nullptr ? EXIT_SUCCESS : EXIT_FAILURE);
}

void plant_seeds(const std::filesystem::path& corpus) {
  for (std::size_t i = 0; const auto& seed : chosen->seeds()) {
    std::ofstream{corpus / ("seed-" + std::to_string(i++)), std::ios::binary} << seed;
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter): libFuzzer's choice.

/// The last argument is a corpus, or a single input to try again.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  chosen = &choose_target();
  const std::filesystem::path last = (*arguments)[*count - 1];
  if (is_directory(last)) plant_seeds(last);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  chosen->check({reinterpret_cast<const char*>(bytes), size});
  return 0;
}

// NOLINTEND(readability-identifier-naming,readability-non-const-parameter)

}  // namespace riffle::fuzz
