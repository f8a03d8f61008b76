#include <map>
#include <set>

#include "riffle/cli/import/regroup/regrouping.hpp"

namespace riffle::cli {
namespace {

void join_reading(HeldRow& report, const HeldRow& row) {
  if (!report.text.ends_with('\n') && !report.text.ends_with('\r')) report.text += '\n';
  report.text += row.text;
  report.reading.time.was_finer |= row.reading.time.was_finer;
  auto& data = report.reading.data;
  if (data == "{}") {
    data = row.reading.data;
  } else if (row.reading.data != "{}") {
    data.back() = ',';
    data.append(row.reading.data, 1);
  }
}

class LongTable final : public Regrouping {
public:
  using Regrouping::Regrouping;

private:
  std::optional<std::string> group_of(const Reading& reading) override {
    return node_and_time_key(reading.node, reading.time.instant);
  }

  // A second value of one name goes in a second report, to be kept or refused as the layout has it.
  void settle(std::vector<HeldRow>& group) const override {
    std::vector<HeldRow> reports;
    std::map<std::string_view, std::set<std::string_view>> values_by_name;
    for (const auto& row : group) {
      auto& values = values_by_name[row.reading.name];
      const bool has_value = row.reading.data != "{}";
      if (has_value && !values.insert(row.reading.data).second) continue;
      const auto place = has_value ? values.size() - 1 : 0;
      if (place == reports.size()) {
        reports.push_back(row);
      } else {
        join_reading(reports[place], row);
      }
    }
    group = std::move(reports);
  }
};

}  // namespace

std::unique_ptr<Source> joining_readings(std::unique_ptr<Source> source) {
  return std::make_unique<LongTable>(std::move(source));
}

}  // namespace riffle::cli
