#include "riffle/base/iso_form.hpp"

#include <algorithm>

#include "riffle/base/text.hpp"
#include "riffle/base/time_text.hpp"

namespace riffle {
namespace {

constexpr std::string_view example_date = "2000-01-01";
// Where the parts of 2000-01-01T00:00:00.000 end.
constexpr std::size_t end_of_date = 10;
constexpr std::size_t end_of_minutes = 16;
constexpr std::size_t end_of_seconds = 19;
constexpr std::size_t end_of_milliseconds = 23;

constexpr std::string_view date_pattern =
    R"((?:\d{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30))"
    R"(|(?:0[13578]|1[02])-31)|(?!2100)\d\d(?:[02468][048]|[13579][26])-02-29))";

}  // namespace

std::optional<IsoForm> IsoForm::of(std::string_view text) {
  const auto time = read_iso_time(text);
  if (!time || !is_report_time(*time)) return std::nullopt;
  IsoForm form;
  form.local_size_ = std::min(text.find_first_of("Zz+- ", end_of_minutes), text.size());
  form.example_ = text;
  form.example_.replace(0, end_of_date, example_date);
  const auto example = form.example_.begin();
  std::replace_if(example + end_of_date, example + static_cast<std::ptrdiff_t>(form.local_size_),
                  is_digit, '0');
  form.offset_ = *read_iso_time(example_date) - *read_iso_time(form.example_);
  return form;
}

std::optional<Instant> IsoForm::read(std::string_view text) const {
  const auto is_alike = [](char a, char b) { return a == b || (is_digit(a) && is_digit(b)); };
  const bool has_form = std::ranges::equal(text, example_, is_alike) &&
                        text.ends_with(std::string_view{example_}.substr(local_size_));
  return has_form ? read_iso_time(text) : std::nullopt;
}

std::string IsoForm::write(Instant time) const {
  const auto local = to_text(time + offset_);
  auto text = example_;
  for (std::size_t i = 0; i < std::min(local_size_, end_of_milliseconds); ++i) {
    if (is_digit(text[i])) text[i] = local[i];
  }
  return text;
}

Duration IsoForm::tick() const {
  if (local_size_ == end_of_date) return std::chrono::days{1};
  if (local_size_ == end_of_minutes) return std::chrono::minutes{1};
  Duration tick = std::chrono::seconds{1};
  for (auto i = end_of_seconds + 1; i < std::min(local_size_, end_of_milliseconds); ++i) tick /= 10;
  return tick;
}

std::string IsoForm::pattern() const {
  auto pattern = std::string{R"(\A)"}.append(date_pattern);
  const auto add_literally = [&](std::size_t from, std::size_t count) {
    pattern.append(R"(\Q)").append(example_, from, count).append(R"(\E)");
  };
  if (local_size_ >= end_of_minutes) {
    add_literally(end_of_date, 1);
    pattern += R"((?:[01]\d|2[0-3]):[0-5]\d)";
  }
  if (local_size_ >= end_of_seconds) pattern += R"(:[0-5]\d)";
  if (local_size_ > end_of_seconds) {
    add_literally(end_of_seconds, 1);
    pattern += R"(\d{)" + std::to_string(local_size_ - end_of_seconds - 1) + '}';
  }
  add_literally(local_size_, std::string::npos);
  return pattern + R"(\z)";
}

}  // namespace riffle
