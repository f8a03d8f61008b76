#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/base/time.hpp"

namespace riffle::cli {

/// A line on the terminal that follows a long job, and goes when the job ends.
class Progress {
public:
  explicit Progress(std::string_view verb) : verb_(verb) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// `fraction` is how much of the job is done, from 0 to 1, where that can be known.
  void update(std::size_t rows, std::optional<double> fraction = {});

private:
  std::string verb_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_update_ = start_;
};

std::string progress_text(std::size_t rows, std::optional<double> fraction,
                          std::chrono::duration<double> elapsed);

}  // namespace riffle::cli
