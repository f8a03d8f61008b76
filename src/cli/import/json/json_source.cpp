#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "riffle/base/text.hpp"
#include "riffle/base/trim.hpp"
#include "riffle/cli/command.hpp"
#include "riffle/cli/import/json/json_sample.hpp"
#include "riffle/cli/import/json/json_values.hpp"
#include "riffle/cli/import/mapping.hpp"
#include "riffle/cli/import/source.hpp"
#include "riffle/cli/import/table/column_type.hpp"
#include "riffle/cli/json_paths.hpp"

namespace riffle::cli {
namespace {

using client::Json;

Mapping mapping_of(const JsonSample& sample, const ReadSettings& settings) {
  const auto advice = settings.rows ? std::nullopt : sample.rows_advice();
  const auto with_advice = [&](const std::exception& error) {
    return advice ? fmt::format("{}. Otherwise, {}", *advice, error.what()) : error.what();
  };
  try {
    return {sample.columns(), sample.nested(), settings, sample.is_export()};
  } catch (const Error& error) {
    throw Error{error.code(), with_advice(error)};
  } catch (const UsageError& error) {
    throw UsageError{with_advice(error)};
  }
}

class JsonSource final : public Source {
public:
  JsonSource(JsonReader reader, const JsonSample& sample, const ReadSettings& settings,
             bool is_live)
      : reader_(std::move(reader)),
        settings_(settings),
        mapping_(mapping_of(sample, settings)),
        findings_(mapping_.findings()),
        is_export_(sample.is_export() && !settings.name_column),
        sampled_(sample.rows) {
    if (!settings.texts.empty()) throw UsageError{"--text is for tables: JSON has its own types"};
    if (!settings.verbatims.empty())
      throw UsageError{"--verbatim is for tables: JSON has its own null"};
    for (const auto& given : settings.numbers)
      numbers_.insert(required_column(sample.columns(), given, "--number"));
    for (const auto& row : sampled_) mapping_.observe(role_values(Json{row.text}), row.line);
    mapping_.conclude();
    if (!is_live) mapping_.check_some_time_fits();
    findings_.is_live = is_live;
    const auto advice = sample.rows_advice();
    if (advice && !settings.rows && sampled_.size() == 1) findings_.notes.push_back(*advice);
  }

  bool advance() override {
    if (sampled_.empty()) {
      row_.text = reader_.next();
      row_.line = reader_.line();
      replace_non_numbers(row_.text, settings_.nulls);
    } else {
      row_ = std::move(sampled_.front());
      sampled_.pop_front();
    }
    return !row_.text.empty();
  }

  std::size_t line() const override { return row_.line; }
  const Findings& findings() const override { return findings_; }

  std::string_view text() override {
    std::ranges::replace_if(row_.text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
    if (!settings_.rows) return row_.text;
    wrapped_ = "{";
    client::append_quoted(wrapped_, *settings_.rows);
    return wrapped_.append(":[").append(row_.text).append("]}");
  }

  void read(Reading& reading) override {
    const auto row = checked_object(row_.text);
    mapping_.address(role_values(row), reading);
    auto& data = reading.data = "{";
    if (const auto& column = mapping_.roles().value) {
      if (const auto value = value_at(row, *column); !value.is_null())
        add_field(data, reading.name, *column, value);
    } else if (!is_export_) {
      add_fields(data, members_, &Mapping::field_for);
    } else if (!is_exported_row(members_)) {
      throw Error{Code::bad_request, "unlike the rows before it, not just node, time and data"};
    } else if (mapping_.renames_nothing() && numbers_.empty() && settings_.nulls.empty()) {
      data = value_at(row, "data").text();
      return;
    } else {
      add_fields(data, value_at(row, "data").members(), &Mapping::renamed);
    }
    data += '}';
  }

private:
  Json value_at(Json row, const std::string& path) const {
    const auto member = std::ranges::find(members_, path, &Json::Member::name);
    return member != members_.end() ? member->value : at_path(row, path);
  }

  const RoleValues& role_values(Json row) {
    members_ = row.members();
    const auto& roles = mapping_.roles();
    if (roles.node) values_.node = scalar_text(value_at(row, *roles.node));
    if (roles.name) values_.name = scalar_text(value_at(row, *roles.name));
    if (roles.received) values_.received = time_text_of(value_at(row, *roles.received));
    if (is_export_) values_.key = scalar_text(value_at(row, "key"));
    if (roles.time.empty()) return values_;
    const auto time = value_at(row, roles.time.front());
    values_.time = time_text_of(time);
    for (const auto& path : std::span{roles.time}.subspan(1)) {
      (values_.time += ' ') += time_text_of(value_at(row, path));
    }
    values_.time_is_number = !time.is_string() && Json{values_.time}.number();
    return values_;
  }

  void add_fields(std::string& data, const std::vector<Json::Member>& members,
                  decltype(&Mapping::renamed) name_for) {
    for (const auto& [column, value] : members) {
      if (const auto name = (mapping_.*name_for)(column)) add_field(data, *name, column, value);
    }
  }

  void add_field(std::string& data, std::string_view name, const std::string& column, Json value) {
    if (!settings_.nulls.empty() && !value.is_object() && !value.is_array() &&
        mapping_.is_null(scalar_text(value)))
      return;
    if (data.size() > 1) data += ',';
    client::append_quoted(data, name);
    data += ':';
    const auto mark = settings_.decimal.value_or(DecimalMark::point);
    const bool may_be_number = value.is_string() && numbers_.contains(column);
    if (may_be_number && !settings_.decimal) note_guessed_mark(column, trimmed(value.string()));
    if (!may_be_number || !append_number(data, trimmed(value.string()), mark)) data += value.text();
  }

  void note_guessed_mark(const std::string& column, std::string_view number) {
    if (is_unsure(spelling_of(number)) && noted_columns_.insert(column).second)
      findings_.notes.push_back(guessed_mark_note(column, number, DecimalMark::point));
  }

  JsonReader reader_;
  ReadSettings settings_;
  Mapping mapping_;
  Findings findings_;
  bool is_export_;
  /// The members whose strings are to be numbers, where they can be.
  std::set<std::string> numbers_;
  std::set<std::string> noted_columns_;
  std::deque<JsonRow> sampled_;
  JsonRow row_;
  std::string wrapped_;
  std::vector<Json::Member> members_;
  RoleValues values_;
};

}  // namespace

std::unique_ptr<Source> open_json(TextStream& text, const ReadSettings& settings) {
  JsonReader reader{text, settings.rows};
  const JsonSample sample{reader, text, settings};
  if (sample.rows.empty()) return nullptr;
  return std::make_unique<JsonSource>(std::move(reader), sample, settings, text.is_pipe());
}

}  // namespace riffle::cli
