#include "script.hpp"

#include <fmt/core.h>

namespace riffle::benchmark {
namespace {

void verify_row(const testing::Json& row, const Fleet& fleet, std::size_t report) {
  verify(row.at("node").as_string() == fleet.node(report), "a row has the wrong node");
  verify(row.at("time").as_string() == to_text(fleet.time(report)), "a row has the wrong time");
  const auto& data = row.at("data").as_object();
  verify(data.size() == reading_names.size(), "a row has too few or too many readings");
  for (std::size_t field = 0; const auto name : reading_names) {
    verify(data.at(name).to_number<double>() == Fleet::reading(report, field++),
           "a row has a wrong reading");
  }
}

void verify_stored(const testing::Json& reply) {
  verify(reply.at("status") == "stored", "a report was not stored");
}

}  // namespace

std::string request_line(std::string_view op, std::string_view collection,
                         std::string_view arguments) {
  return fmt::format(R"({{"op":"{}","coll":"{}",{}}}{})", op, collection, arguments, '\n');
}

Exchange expecting_rows(std::string request, const Fleet& fleet, Span reports, std::size_t step) {
  const auto check = [&fleet, reports, step](const testing::Json& reply) {
    const auto& rows = reply.at("rows").as_array();
    verify(rows.size() == reports.count, "a reply has too few or too many rows");
    for (std::size_t i = 0; i < rows.size(); ++i) {
      verify_row(rows[i], fleet, reports.first + i * step);
    }
  };
  return {std::move(request), check, reports.count};
}

std::size_t page_start(const Fleet& fleet, std::size_t page) {
  return fleet.report_of(page % fleet.nodes, page / fleet.nodes * page_rows);
}

Script page_script(const Fleet& fleet, std::size_t pages, std::string_view op) {
  Script script;
  for (std::size_t page = 0; page < pages; ++page) {
    const auto first = page_start(fleet, page);
    const auto from =
        fmt::format(R"("node":"{}","from":{})", fleet.node(first), fleet.second(first));
    script.push_back(expecting_rows(request_line(op, fleet.collection, from), fleet,
                                    {first, page_rows}, fleet.nodes));
  }
  return script;
}

Script put_script(const Fleet& fleet, Span reports) {
  Script script;
  for (auto i = reports.first; i < reports.end(); ++i) {
    script.push_back({fleet.put_line(i), verify_stored});
  }
  return script;
}

Script latest_script(const Fleet& fleet, std::size_t requests, std::size_t reports_each) {
  Script script;
  for (std::size_t i = 0; i < requests; ++i) {
    const auto report = fleet.report_of(i % fleet.nodes, reports_each - 1);
    script.push_back(
        {request_line("latest", fleet.collection, fmt::format(R"("node":"{}")", fleet.node(i))),
         [&fleet, report](const auto& reply) { verify_row(reply.at("row"), fleet, report); }});
  }
  return script;
}

void verify(bool holds, std::string_view what) {
  if (!holds) throw std::runtime_error{fmt::format("wrong answer: {}", what)};
}

}  // namespace riffle::benchmark
