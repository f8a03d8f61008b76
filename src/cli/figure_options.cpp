#include "riffle/cli/figure_options.hpp"

namespace riffle::cli {

void FigureOptions::declare(Options& options) {
  options.add(every, {"--every", "PERIOD", "The length of a bucket: 15m, 1d, 1mo, ..."});
  options.add(offset, {"--offset", "DURATION", "Start each bucket this much later on the clock"});
  options.add(wall_clock,
              {"--wall-clock", "", "Start buckets of hours at the same local times every day"});
  options.add(between, {.name = "--between",
                        .help = "The line from one sample to the next; else hold",
                        .choices = {"hold", "linear"}});
  options.add(max_gap,
              {"--max-gap", "DURATION", "The longest silence that the line crosses; else 90d"});
  options.add(fresh, {"--fresh", "", "Read the reports, not their summaries"});
}

void FigureOptions::add_to(client::Request& request) const {
  if (every) request.set("every", *every);
  if (offset) request.set("offset", *offset);
  if (wall_clock) request.set("wall_clock", true);
  if (between) request.set("between", *between);
  if (max_gap) request.set("max_gap", *max_gap);
  if (fresh) request.set("fresh", true);
}

}  // namespace riffle::cli
