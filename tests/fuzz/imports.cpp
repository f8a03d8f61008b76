// An import reads the same rows however its bytes arrive, and each row's data is JSON.

#include <fmt/format.h>

#include "cli/command.hpp"
#include "fuzz/target.hpp"
#include "riffle/codec/json_tree.hpp"
#include "unit/import_reading.hpp"

namespace riffle::fuzz {
namespace {

/// Each member of a gzip file is unzipped by itself, as each write to a pipe might be read.
std::string in_gzip_pieces(std::string_view input, Choices choices) {
  std::string pieces;
  while (!input.empty()) {
    const auto piece = input.substr(0, choices.piece_size());
    pieces += cli::gzipped(std::string{piece});
    input.remove_prefix(piece.size());
  }
  return pieces;
}

/// The last is why the import ended early, if it did.
Texts rows_read(std::string_view bytes, const cli::ReadSettings& settings) {
  Texts rows;
  try {
    cli::TextStream text{cli::file_holding(bytes), {}};
    const auto source = cli::open_source(text, settings);
    while (source && source->advance()) {
      cli::ParsedRow parsed;
      const bool is_read = unless_refused([&] { return source->read(parsed), true; }).has_value();
      rows.push_back(fmt::format("{} {}", source->line(), source->text()));
      // The loader fails a row that is not UTF-8.
      if (!is_read || cli::encoding_fault(source->text())) continue;
      json::Tree data;
      require(unless_refused([&] { return data.parse(parsed.data), data.root().kind(); }) ==
                  json::Kind::object,
              "a row's data is a JSON object: " + parsed.data);
      rows.push_back(parsed.node + to_text(parsed.time.instant) + parsed.data);
    }
  } catch (const Error& error) {
    rows.emplace_back(error.what());
  } catch (const cli::UsageError& error) {
    rows.emplace_back(error.what());
  }
  return rows;
}

void check_import_with(std::string_view input, const cli::ReadSettings& settings) {
  const auto rows = rows_read(input, settings);
  const bool is_gzip = input.starts_with('\x1F');
  if (is_gzip) return;
  const auto in_pieces = rows_read(in_gzip_pieces(input, Choices{input}), settings);
  require(in_pieces == rows, fmt::format("the rows are the same however they arrive:\n{}\n--\n{}",
                                         fmt::join(rows, "\n"), fmt::join(in_pieces, "\n")));
}

void check_import(std::string_view input) {
  static const std::vector<cli::ReadSettings> kinds{
      {},
      {.node = "a", .zone = Zone::named("Europe/Oslo", "tz"), .nulls = {"-99"}, .delimiter = ' '},
      {.node = "a", .rows = "a.b"},
      {.name_column = "n",
       .value_column = "v",
       .data_line = 2,
       .columns = {"node", "time", "n", "v"}}};
  for (const auto& settings : kinds) check_import_with(input, settings);
}

Texts import_seeds() {
  return {"date time t\n- - C\n2022-10-30 02:30 1\n2022-10-30 02:10 -99\n",
          R"({"a":{"b":[{"time":1,"v":NaN},{"time":2}]}})",
          "#x,y,y\na,2021-01-13,t,1.5\na,2021-01-13,u,on\n",
          "\"Time, GMT+1\",node,t,t\n13/01/2021 08.00.00,a,1,2\n2021011308,a,---,NAN\n",
          "node,time,temp,note\na,2021-01-13T08:18:24Z,21.5,\"x,\"\"y\"\"\n\"\nb,1610525940,NA,\n",
          "\uFEFFsep=;\r\nDevice ID;Timestamp;temp\r\na;13.01.2021 08:18:24;1.021,5\r\n",
          "Boilers, east\n\nnode\tdate\ttime\ton\ra\t1/13/2021\t8:18 AM\ttrue\r",
          "key,node,time,received,a.b\na.1610525904,a,2021-01-13T08:18:24.000Z,,007\n",
          "a log line\n{\"device\":\"a.1\",\"ts\":1610525904,\"v\":[1018.0,{}]}\n",
          "[\n{\"node\": 1,\n \"time\": \"2021-01-13\", \"data\": {\"v\": \"}\"}},\n{}]",
          R"({"_id":"a%2E1.1610525904","v":1,"createTime":{"$date":"2021-01-13T08:18:25.12Z"}})",
          R"({"_id":{"$oid":"5ffeacd04f644bd639fbbde7"},"nodeId":{"$numberLong":"1"},"v":1})",
          cli::gzipped("node,time,v\na,1610525904,1\n")};
}

}  // namespace

const Target imports{"import", import_seeds, check_import};

}  // namespace riffle::fuzz
