#include "cli/figure_options.hpp"

#include "riffle/base/text.hpp"
#include "riffle/codec/json_writer.hpp"
#include "riffle/model/aggregate/during.hpp"
#include "riffle/model/number.hpp"

namespace riffle::cli {
namespace {

UsageError wrong_span(std::string_view given) {
  return UsageError{
      "--during must be like 22:00-06:00, sat,sun or 'mon-fri 08:00-18:00', or JSON, not " +
      cite(given)};
}

/// Writes the days of a list such as `mon-wed,sat`.
void write_days(json::Writer& out, std::string_view list, std::string_view given) {
  while (!list.empty()) {
    const auto item = take_until(list, ',');
    const auto dash = item.find('-');
    auto day = day_names.find(trimmed(item.substr(0, dash)));
    const auto last =
        dash == std::string_view::npos ? day : day_names.find(trimmed(item.substr(dash + 1)));
    if (!day || !last) throw wrong_span(given);
    for (; day != last; day = (*day + 1) % day_names.words.size()) out.value(day_names[*day]);
    out.value(day_names[*last]);
  }
}

/// The server checks its times.
void write_span(json::Writer& out, std::string_view given) {
  auto times = trimmed(given);
  const auto days = take_while(times, [](char c) { return !is_digit(c); });
  if (times.empty() ? days.empty() : times.find('-') == std::string_view::npos)
    throw wrong_span(given);
  out.object([&] {
    if (!days.empty()) out.key("days").array([&] { write_days(out, days, given); });
    if (times.empty()) return;
    out.member("from", trimmed(take_until(times, '-')));
    out.member("to", trimmed(times));
  });
}

std::string json_of_during(const std::vector<std::string>& spans) {
  const auto first = trimmed(spans.front());
  if (spans.size() == 1 && (first.starts_with('{') || first.starts_with('['))) return spans.front();
  std::string text;
  json::Writer out{text};
  out.array([&] {
    for (const auto& span : spans) write_span(out, span);
  });
  return text;
}

void set_number(client::Request& request, std::string_view field, const std::string& option,
                const std::optional<std::string>& text) {
  if (!text) return;
  if (!number_in_text(*text)) throw UsageError{option + " must be a number, not " + cite(*text)};
  request.set(field, client::Json{*text});
}

}  // namespace

void FigureOptions::declare(Options& options) {
  fields.declare(options, {"--every", "PERIOD", "The length of a bucket: 15m, 1d, 1mo, ..."});
  fields.declare(options,
                 {"--offset", "DURATION", "Start each bucket this much later on the clock"});
  fields.declare(options, {"--wall-clock", "",
                           "Buckets of hours keep to the local clock, unless this is =false"});
  options.add(during, {"--during", "SPAN",
                       "Count only these local times, as in 22:00-06:00 or 'sat,sun 08:00-18:00'; "
                       "repeat it for several"});
  fields.declare(options, {.name = "--between",
                           .help = "The line from one sample to the next; else hold",
                           .choices = {"hold", "linear"}});
  fields.declare(options,
                 {"--max-gap", "DURATION", "The longest silence that a line or a fill crosses"});
  fields.declare(options,
                 {.name = "--counter",
                  .help = "With plain, every fall is a reset and nothing is a glitch; else meter",
                  .choices = {"meter", "plain"}});
  options.add(wrap, {"--wrap", "NUMBER", "The number at which a counter rolls over"});
  options.add(max_rate, {"--max-rate", "NUMBER", "The most that a counter can change in an hour"});
  fields.declare(options, {"--fresh", "", "Read the reports, not their summaries"});
}

void FigureOptions::add_to(client::Request& request) const {
  fields.add_to(request);
  if (!during.empty()) request.set("during", client::Json{json_of_during(during)});
  set_number(request, "wrap", "--wrap", wrap);
  set_number(request, "max_rate", "--max-rate", max_rate);
}

}  // namespace riffle::cli
