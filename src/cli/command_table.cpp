#include <vector>

#include "riffle/cli/command.hpp"

namespace riffle::cli {

std::span<const Command> commands() {
  static const std::vector<Command> table{
      {.name = "serve",
       .summary = "Run the server",
       .examples = "riffle serve --mongo mongodb://127.0.0.1:27017/fleet",
       .declare = declare_serve},
      {.name = "import",
       .summary = "Store the rows of a CSV, TSV or JSON file",
       .examples = "riffle import weather.csv --node-column origin --dry-run\n"
                   "riffle import weather.csv --coll weather --node-column origin\n"
                   "riffle import meter.csv --node meter-7 --tz Europe/Berlin --rejects failed.csv",
       .declare = declare_import},
      {.name = "export",
       .summary = "Write reports as JSON Lines or CSV",
       .examples = "riffle export --coll weather > weather.jsonl\n"
                   "riffle export --coll weather --node JFK --from 2013-07-01 --format csv",
       .declare = declare_export},
      {.name = "page",
       .summary = "Show reports a page at a time",
       .examples = "riffle page --coll weather --node JFK --order desc\n"
                   "riffle page --coll weather --where '{\"temp\":{\"gt\":95}}' --field temp",
       .declare = declare_page},
      {.name = "latest",
       .summary = "Show each node's newest report",
       .examples = "riffle latest --coll weather --field temp --field humid\n"
                   "riffle latest --prefix meter- --having '{\"battery\":{\"lt\":20}}'\n"
                   "riffle latest --coll weather --sort temp --limit 10",
       .declare = declare_latest},
      {.name = "count",
       .summary = "Count reports",
       .examples = "riffle count --coll weather --node JFK --from 2013-07-01",
       .declare = declare_count},
      {.name = "agg",
       .summary = "Show the minimum, maximum, mean and more of fields",
       .examples = "riffle agg --coll weather --node JFK --field temp --every 1mo\n"
                   "riffle agg --coll pumps --field state --fn durations --every 1d",
       .declare = declare_agg},
      {.name = "nodes",
       .summary = "List the nodes, and when each last reported",
       .examples = "riffle nodes --coll weather --silent-since now-1h",
       .declare = declare_nodes},
      {.name = "plot",
       .summary = "Draw a field over time, on the terminal or as SVG",
       .examples = "riffle plot --coll weather --node JFK --field temp\n"
                   "riffle plot --coll weather --field temp --svg temp.svg\n"
                   "riffle plot --coll meters --field kwh --fn increase --every 1d",
       .declare = declare_plot},
      {.name = "watch",
       .summary = "Show reports as they arrive",
       .examples = "riffle watch --coll weather --resume-file weather.position",
       .declare = declare_watch},
      {.name = "define",
       .summary = "Create or adopt a collection, or set its retention and summaries",
       .examples = "riffle define --coll events --layout timeseries --retain 90d\n"
                   "riffle define --coll meters --summaries\n"
                   "riffle define --coll old --layout index --node-field meta.id --time-field ts",
       .declare = declare_define},
      {.name = "undefine",
       .summary = "Forget a collection's definition, deleting no report",
       .examples = "riffle undefine --coll old",
       .declare = declare_undefine},
      {.name = "delete",
       .summary = "Delete reports, and show how many",
       .examples = "riffle delete --coll weather --node JFK --from 2013-01-01 --to 2013-02-01\n"
                   "riffle delete --coll weather --node JFK --all --dry-run",
       .declare = declare_delete},
      {.name = "oid",
       .summary = "Convert an ObjectId to its time, or a time to its lowest ObjectId",
       .examples = "riffle oid 5c0f21fe4f644bd639fbbde7\n"
                   "riffle oid '2018-12-11 10:35:10' --tz Asia/Shanghai",
       .declare = declare_oid},
      {.name = "doctor",
       .summary = "Find what is wrong in a database's collections, changing nothing",
       .examples = "riffle doctor --mongo mongodb://127.0.0.1:27017/fleet --coll weather",
       .declare = declare_doctor},
  };
  return table;
}

}  // namespace riffle::cli
