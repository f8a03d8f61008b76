#include <algorithm>
#include <deque>

#include "riffle/base/text.hpp"
#include "riffle/base/trim.hpp"
#include "riffle/cli/command.hpp"
#include "riffle/cli/display/output.hpp"
#include "riffle/cli/import/json_reader.hpp"
#include "riffle/cli/import/source.hpp"
#include "riffle/cli/stored_id.hpp"
#include "riffle/client/error.hpp"
#include "riffle/codec/json_paths.hpp"

namespace riffle::cli {
namespace {

using client::Json;

constexpr std::size_t sampled_rows = 200;
constexpr std::size_t sampled_bytes = 4 * mebibyte;

struct JsonRow {
  std::size_t line = 0;
  std::string text;
};

Json checked_object(std::string_view text) try {
  const auto json = Json::checked(text);
  if (!json.is_object()) throw Error{Code::bad_json, "not a JSON object"};
  return json;
} catch (const client::Error& error) {
  throw Error{Code::bad_json, error.what()};
}

/// The scalar inside wrappers such as `{"$date":{"$numberLong":"…"}}`.
Json unwrapped(Json value) {
  if (!value.is_object()) return value;
  const auto members = value.members();
  return members.size() == 1 && members[0].name.starts_with('$') ? unwrapped(members[0].value)
                                                                 : value;
}

/// Extended JSON has had two forms of binary data.
std::optional<std::string> uuid_in(Json value) {
  const auto binary = value["$binary"];
  const auto base64 = binary.is_object() ? binary["base64"] : binary;
  const auto subtype = binary.is_object() ? binary["subType"] : value["$type"];
  if (!base64.is_string() || !subtype.is_string()) return std::nullopt;
  return uuid_of_binary(base64.string(), subtype.string());
}

std::string scalar_text(Json value) {
  if (auto uuid = value.is_object() ? uuid_in(value) : std::nullopt) return std::move(*uuid);
  value = unwrapped(value);
  if (value.is_null() || value.is_object() || value.is_array()) return {};
  return value.is_string() ? value.string() : std::string{value.text()};
}

/// A `$date` that is a number counts milliseconds, however small it is.
std::string time_text_of(Json value) {
  auto text = scalar_text(value);
  const auto milliseconds = value["$date"].is_null() ? std::nullopt : to_number<std::int64_t>(text);
  return milliseconds ? to_text(Instant{Duration{*milliseconds}}) : std::string{trimmed(text)};
}

bool is_exported_row(const std::vector<Json::Member>& members) {
  const auto count = [&](std::string_view name) {
    return std::ranges::count(members, name, &Json::Member::name);
  };
  const auto data = std::ranges::find(members, "data", &Json::Member::name);
  return count("node") == 1 && count("time") == 1 && count("data") == 1 &&
         data->value.is_object() &&
         3 + count("key") + count("received") + count("change") == std::ssize(members);
}

/// The first rows, and what they show.
struct JsonSample {
  std::deque<JsonRow> rows;
  std::vector<Column> columns;
  std::size_t objects = 0;
  std::size_t exported = 0;

  /// Past the first object it takes only what has arrived, so that a live stream is not held up.
  JsonSample(JsonReader& reader, const TextStream& text, const ReadSettings& settings) {
    for (std::size_t bytes = 0; rows.size() < sampled_rows && bytes < sampled_bytes;) {
      const auto lines_ahead = text.ahead().substr(0, text.ahead().rfind('\n') + 1);
      const bool would_wait = !text.fraction_read() && trimmed(lines_ahead).empty();
      const auto row = objects > 0 && would_wait ? "" : reader.next();
      if (row.empty()) break;
      bytes += row.size();
      study(rows.emplace_back(reader.line(), std::string{row}).text, settings);
    }
    for (const auto& drop : settings.drops) expect(drop);
    for (const auto& rename : settings.renames) expect(rename.substr(0, rename.rfind('=')));
  }

  /// A member that the user names may first appear after the sample.
  void expect(const std::string& name) {
    if (find_column(columns, name)) return;
    note("the first rows have no {}", cite(name));
    add(name, {});
  }

  bool is_export() const { return 2 * exported > objects; }

  void study(std::string_view text, const ReadSettings& settings) try {
    const auto row = checked_object(text);
    const auto members = row.members();
    ++objects;
    for (const auto& [name, value] : members) add(name, value);
    if (is_exported_row(members)) {
      ++exported;
      for (const auto& member : row["data"].members()) add(member.name, {});
    }
    auto paths = settings.time_columns;
    if (settings.node_column) paths.push_back(*settings.node_column);
    for (const auto& path : paths) {
      if (const auto value = codec::at_path(row, path); !value.is_null()) add(path, value);
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the row fails when its turn comes
  }

  void add(const std::string& name, Json value) {
    auto column = std::ranges::find(columns, name, &Column::name);
    if (column == columns.end()) column = columns.insert(column, {name});
    if (auto text = time_text_of(value); !text.empty()) column->samples.push_back(std::move(text));
  }

  const std::vector<Column>& checked_columns() const {
    if (objects > 0) return columns;
    const auto& [line, text] = rows.front();
    throw input_error(line, encoding_fault(text).value_or("found no JSON object from here on"));
  }
};

class JsonSource final : public Source {
public:
  JsonSource(JsonReader reader, JsonSample sample, const ReadSettings& settings)
      : reader_(reader),
        mapping_(sample.checked_columns(), settings, sample.is_export()),
        is_export_(sample.is_export()),
        sampled_(std::move(sample.rows)) {
    if (!settings.texts.empty()) throw UsageError{"--text is for tables: JSON has its own types"};
    for (const auto& row : sampled_) {
      mapping_.times().observe(role_values(Json{row.text}).time);
    }
    mapping_.times().conclude();
  }

  bool advance() override {
    if (sampled_.empty()) {
      row_.text = reader_.next();
      row_.line = reader_.line();
    } else {
      row_ = std::move(sampled_.front());
      sampled_.pop_front();
    }
    return !row_.text.empty();
  }

  std::size_t line() const override { return row_.line; }
  std::string heading() const override { return {}; }
  const Mapping& mapping() const override { return mapping_; }
  std::string description() const override { return mapping_.description(); }

  std::string_view text() override {
    std::ranges::replace_if(row_.text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
    return row_.text;
  }

  void read(Reading& reading) override {
    const auto row = checked_object(row_.text);
    mapping_.address(role_values(row), reading);
    if (!is_export_) {
      write_data(reading.data, members_, &Mapping::field_for);
    } else if (!is_exported_row(members_)) {
      throw Error{Code::bad_request, "unlike the rows before it, not just node, time and data"};
    } else if (mapping_.renames_nothing()) {
      reading.data = value_at(row, "data").text();
    } else {
      write_data(reading.data, value_at(row, "data").members(), &Mapping::renamed);
    }
  }

private:
  Json value_at(Json row, const std::string& path) const {
    const auto member = std::ranges::find(members_, path, &Json::Member::name);
    return member != members_.end() ? member->value : codec::at_path(row, path);
  }

  const RoleValues& role_values(Json row) {
    members_ = row.members();
    const auto& roles = mapping_.roles();
    if (roles.node) values_.node = scalar_text(value_at(row, *roles.node));
    if (roles.received) values_.received = time_text_of(value_at(row, *roles.received));
    const auto time = value_at(row, roles.time.front());
    values_.time = time_text_of(time);
    for (const auto& path : std::span{roles.time}.subspan(1)) {
      (values_.time += ' ') += time_text_of(value_at(row, path));
    }
    values_.time_is_number = !time.is_string() && Json{values_.time}.number();
    return values_;
  }

  void write_data(std::string& data, const std::vector<Json::Member>& members,
                  decltype(&Mapping::renamed) name_for) const {
    data = "{";
    for (const auto& [column, value] : members) {
      const auto name = (mapping_.*name_for)(column);
      if (!name) continue;
      if (data.size() > 1) data += ',';
      client::append_quoted(data, *name);
      (data += ':') += value.text();
    }
    data += '}';
  }

  JsonReader reader_;
  Mapping mapping_;
  bool is_export_;
  std::deque<JsonRow> sampled_;
  JsonRow row_;
  std::vector<Json::Member> members_;
  RoleValues values_;
};

}  // namespace

std::unique_ptr<Source> open_json(TextStream& text, const ReadSettings& settings) {
  JsonReader reader{text};
  JsonSample sample{reader, text, settings};
  if (sample.rows.empty()) return nullptr;
  return std::make_unique<JsonSource>(reader, std::move(sample), settings);
}

}  // namespace riffle::cli
