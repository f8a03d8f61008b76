#include "riffle/cli/import/time/clock_span.hpp"

#include "riffle/base/text.hpp"

namespace riffle::cli {
namespace {

/// From `10:15`, `1015` or `10`.
std::optional<std::chrono::minutes> to_time_of_day(std::string_view text) {
  const bool has_colon = text.size() == 5 && text[2] == ':';
  if (text.size() != 2 && text.size() != 4 && !has_colon) return std::nullopt;
  const auto hours = to_number<unsigned>(text.substr(0, 2));
  const auto minutes = text.size() == 2 ? 0 : to_number<unsigned>(text.substr(text.size() - 2));
  if (!hours || !minutes || *hours > 24 || *minutes > 59) return std::nullopt;
  return std::chrono::hours{*hours} + std::chrono::minutes{*minutes};
}

/// Whether one begins where the other ends. The offsets of one zone would be equal.
bool adjoin(const ClockSpan& a, const ClockSpan& b) {
  constexpr std::chrono::hours day{24};
  return a.end != b.end && (a.end % day == b.start || b.end % day == a.start);
}

}  // namespace

std::optional<ClockSpan> ClockSpan::at_end_of(std::string_view text) {
  const auto dash = text.rfind('-');
  if (dash == std::string_view::npos) return std::nullopt;
  const auto end_text = text.substr(dash + 1);
  const auto end = to_time_of_day(end_text);
  if (!end) return std::nullopt;

  text = text.substr(0, dash);
  const bool is_spaced = text.ends_with(' ');
  if (is_spaced) text.remove_suffix(1);
  if (text.size() <= end_text.size()) return std::nullopt;
  const auto start = to_time_of_day(text.substr(text.size() - end_text.size()));
  text.remove_suffix(end_text.size());
  if (!start || (text.back() != ' ' && text.back() != 'T')) return std::nullopt;
  return ClockSpan{*start, *end, end_text.size() > 2, is_spaced || text.back() == 'T'};
}

bool ClockSpan::is_short() const {
  return !is_written_like_offset && end > start && end - start <= std::chrono::hours{1};
}

// Without minutes, `10-15` may also be a quarter past ten.
bool ClockSpan::cannot_be_offset() const {
  return has_minutes && end > start && end > std::chrono::hours{12};
}

void SpanSurvey::add(std::string_view text) {
  const auto span = ClockSpan::at_end_of(text);
  short_lead_ += span && span->is_short() ? 1 : -1;
  if (!span) return;
  if (example_.empty()) example_ = text;
  is_proved_ |= span->cannot_be_offset();
  if (previous_ && (span->start != previous_->start || span->end != previous_->end))
    adjoining_lead_ += adjoin(*span, *previous_) ? 1 : -1;
  previous_ = span;
}

std::optional<std::string> SpanSurvey::example() const {
  const bool has_spans = is_proved_ || short_lead_ > 0 || adjoining_lead_ > 0;
  return has_spans ? std::optional{example_} : std::nullopt;
}

}  // namespace riffle::cli
