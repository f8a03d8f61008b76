#include <filesystem>

#include <catch2/catch_test_macros.hpp>
#include <unistd.h>

#include "cli/csv_writer.hpp"
#include "unit/import_reading.hpp"

namespace riffle::cli {
namespace {

std::string exported_csv(const Lines& data, const Lines& paths = {}, std::string_view node = "a") {
  const auto path =
      std::filesystem::temp_directory_path() / fmt::format("riffle-export-{}.csv", ::getpid());
  Output output{File::create(path)};
  auto written = File::open(path);
  std::filesystem::remove(path);
  CsvWriter writer{output, paths};
  for (const auto& object : data) {
    writer.add(client::Json{fmt::format(
        R"({{"key":"k","node":"{}","time":"2021-01-13T00:00:00.000Z","data":{}}})", node, object)});
  }
  writer.finish();
  output.flush();
  return written.read_all();
}

TEST_CASE("CSV has a column for a field that first appears late") {
  Lines data(20'000, R"({"temp":1018.0})");
  data.emplace_back(R"({"late":-5,"temp":9007199254740993})");
  const auto csv = exported_csv(data);
  CHECK(
      csv.starts_with("key,node,time,received,temp,late\nk,a,2021-01-13T00:00:00.000Z,,1018.0,\n"));
  CHECK(csv.ends_with(",,9007199254740993,-5\n"));
  CHECK(read_rows(csv).size() == data.size());
}

TEST_CASE("text that a spreadsheet would run stays text") {
  CHECK(exported_csv({R"({"=a":"=1+1","b":"@x","c":"-5","d":" +1","e":"x;=1"})"}, {}, "=n") ==
        "key,node,time,received,data.=a,b,c,d,e\n"
        "k,'=n,2021-01-13T00:00:00.000Z,,'=1+1,'@x,'-5,' +1,\"x;=1\"\n");
}

TEST_CASE("chosen paths are the columns") {
  CHECK(exported_csv({R"({"pm2.5":7,"in":{"temp":1}})"}, {"in.temp", "pm2.5", "none"}) ==
        "key,node,time,received,in.temp,pm2.5,none\nk,a,2021-01-13T00:00:00.000Z,,1,7,\n");
}

TEST_CASE("exported CSV is imported without loss") {
  const Lines data{
      R"({"":"","node":"42","data.x":"0042"," pad ":" x ","n":null,"t":"true","b":false})",
      R"({"":"NA","node":42,"data.x":"'q","n":"null","t":"[1]","b":[1,{"x":"a,\"b\""}]})",
      R"({"":"a\r\nb","node":"=1","data.x":"{no","n":-0.0,"t":"1e999","b":{"$date":"x"}})", "{}"};
  Lines expected;
  for (const auto& object : data) expected.push_back("-1 2021-01-13T00:00:00.000Z " + object);
  CHECK(read_rows(exported_csv(data, {}, "-1")) == expected);
}

}  // namespace
}  // namespace riffle::cli
