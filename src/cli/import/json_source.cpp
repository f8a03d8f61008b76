#include <algorithm>
#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/import/columns.hpp"
#include "cli/import/json_reader.hpp"
#include "cli/import/mapping.hpp"
#include "cli/import/source.hpp"
#include "cli/import/table/column_type.hpp"
#include "cli/json_paths.hpp"
#include "cli/terminal.hpp"
#include "riffle/base/text.hpp"
#include "riffle/client/json.hpp"

namespace riffle::cli {
namespace {

using client::Json;

struct JsonRow {
  std::size_t line = 0;
  std::string text;
};

/// The first rows of JSON input, and what they show.
class JsonSample {
public:
  /// Past the first object it takes only what has arrived, so that a live stream is not held up.
  JsonSample(JsonReader& reader, const TextStream& text, const ReadSettings& settings);

  /// The rows' members, and the paths that the settings name. Throws if no row is an object.
  const std::vector<Column>& columns() const;
  /// The paths of the scalars inside those.
  const std::vector<Column>& nested() const { return nested_.all; }

  bool is_export() const { return 2 * exported_ > objects_; }

  /// If the rows hold an array of objects that have times: how to make those the rows.
  std::optional<std::string> rows_advice() const;

  std::deque<JsonRow> rows;

private:
  struct Columns {
    void add(const std::string& name, client::Json value);

    std::vector<Column> all;
    std::map<std::string, std::size_t> places;
  };

  void study(std::string_view text, const ReadSettings& settings);
  void study_within(const std::string& path, client::Json value, std::size_t depth);
  void expect(const std::string& name);

  Columns columns_;
  Columns nested_;
  std::optional<std::string> array_path_;
  std::size_t objects_ = 0;
  std::size_t exported_ = 0;
};

constexpr std::size_t sampled_rows = 200;
constexpr std::size_t sampled_bytes = 4 * mebibyte;
// What is inside the rows is looked at only to offer it, so a little will do.
constexpr std::size_t rows_looked_into = 10;
constexpr std::size_t levels_looked_into = 6;

bool has_time_member(client::Json object) {
  return std::ranges::any_of(object.members(), [](const auto& member) {
    return is_usual_time_name(member.name) || looks_like_time(time_text_of(member.value));
  });
}

JsonSample::JsonSample(JsonReader& reader, const TextStream& text, const ReadSettings& settings) {
  for (std::size_t bytes = 0; rows.size() < sampled_rows && bytes < sampled_bytes;) {
    const auto lines_ahead = text.ahead().substr(0, text.ahead().rfind('\n') + 1);
    const bool would_wait = !text.fraction_read() && trimmed(lines_ahead).empty();
    const auto row = objects_ > 0 && would_wait ? "" : reader.next();
    if (row.empty()) break;
    bytes += row.size();
    auto& kept = rows.emplace_back(reader.line(), std::string{row}).text;
    replace_non_numbers(kept, settings.nulls);
    study(kept, settings);
  }
  for (const auto& drop : settings.drops) expect(drop);
  for (const auto& number : settings.numbers) expect(number);
  for (const auto& rename : settings.renames) expect(rename.substr(0, rename.rfind('=')));
}

/// A member that the user names may first appear after the sample.
void JsonSample::expect(const std::string& name) {
  if (find_column(columns_.all, name)) return;
  note("the first rows have no {}", cite(name));
  columns_.add(name, {});
}

void JsonSample::study(std::string_view text, const ReadSettings& settings) try {
  const auto row = checked_object(text);
  const auto members = row.members();
  ++objects_;
  for (const auto& [name, value] : members) {
    columns_.add(name, value);
    if (objects_ <= rows_looked_into) study_within(name, value, 0);
  }
  if (is_exported_row(members)) {
    ++exported_;
    for (const auto& member : row["data"].members()) columns_.add(member.name, {});
  }
  auto paths = settings.time_columns;
  for (const auto& path : {settings.node_column, settings.name_column, settings.value_column}) {
    if (path) paths.push_back(*path);
  }
  for (const auto& path : paths) {
    if (const auto value = at_path(row, path); !value.is_null()) columns_.add(path, value);
  }
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the row fails when its turn comes
}

void JsonSample::study_within(const std::string& path, client::Json value, std::size_t depth) {
  if (depth > levels_looked_into) return;
  if (value.is_array()) {
    const auto items = value.elements();
    if (array_path_ || items.empty()) return;
    if (has_time_member(items.front())) array_path_ = path;
    for (const auto& [name, member] : items.front().members()) {
      if (member.is_array()) study_within(fmt::format("{}.{}", path, name), member, depth + 1);
    }
  } else if (scalar_text(value).empty()) {
    for (const auto& [name, member] : value.members())
      study_within(fmt::format("{}.{}", path, name), member, depth + 1);
  } else if (depth > 0) {
    nested_.add(path, value);
  }
}

void JsonSample::Columns::add(const std::string& name, client::Json value) {
  const auto [place, is_new] = places.try_emplace(name, all.size());
  if (is_new) all.push_back({name});
  if (auto text = time_text_of(value); !text.empty())
    all[place->second].samples.push_back(std::move(text));
}

const std::vector<Column>& JsonSample::columns() const {
  if (objects_ > 0) return columns_.all;
  const auto& [line, text] = rows.front();
  if (const auto fault = encoding_fault(text)) throw input_error(line, *fault);
  std::string cause;
  try {
    checked_object(text);
  } catch (const Error& error) {
    cause = error.what();
  }
  throw input_error(line, fmt::format("found no JSON object from here on ({}); if the rows are in "
                                      "an array inside one, name that with --rows",
                                      cause));
}

std::optional<std::string> JsonSample::rows_advice() const {
  if (!array_path_) return std::nullopt;
  return fmt::format(
      "{} is an array of objects that have times; if those are the rows, give --rows {}",
      cite(*array_path_), shell_word(*array_path_));
}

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

  void read(ParsedRow& parsed) override {
    const auto row = checked_object(row_.text);
    mapping_.address(role_values(row), parsed);
    auto& data = parsed.data = "{";
    if (const auto& column = mapping_.roles().value) {
      if (const auto value = value_at(row, *column); !value.is_null())
        add_field(data, parsed.name, *column, value);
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
