#include "riffle/cli/import/failures.hpp"

#include <utility>

#include "riffle/cli/display/output.hpp"
#include "riffle/cli/display/terminal.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t failures_on_a_terminal = 20;

}  // namespace

Failures::Failures(const std::optional<std::string>& rejects_path,
                   const std::optional<std::string>& encoding, std::string heading)
    : heading_(std::move(heading)) {
  if (rejects_path) rejects_ = File::create(*rejects_path);
  if (encoding) encoder_.emplace("UTF-8", *encoding);
}

void Failures::add(std::size_t line, std::string_view cause, std::string_view text) {
  ++count_;
  if (count_ <= failures_on_a_terminal || !error_is_terminal()) {
    note("line {}: {}", line, cause);
  } else if (count_ == failures_on_a_terminal + 1) {
    note("more rows failed; to list them all, send standard error to a file");
  }
  if (rejects_) keep(text);
}

void Failures::keep(std::string_view text) {
  auto lines = std::exchange(heading_, {}).append(text);
  if (!text.ends_with('\n') && !text.ends_with('\r')) lines += '\n';
  if (encoder_) encoder_->append(lines, std::exchange(lines, {}));
  rejects_->write(lines);
}

}  // namespace riffle::cli
