#include "riffle/codec/csv/cells.hpp"

#include <algorithm>

#include <csv.h>

#include "riffle/base/text.hpp"
#include "riffle/base/trim.hpp"
#include "riffle/client/error.hpp"

namespace riffle::codec {
namespace {

constexpr std::string_view field_prefix = "data.";

bool begins(std::string_view text, std::string_view any_of) {
  return !text.empty() && any_of.find(text.front()) != std::string_view::npos;
}

/// A spreadsheet takes a signed number for a number, and a sign alone for text.
bool is_formula(std::string_view text) {
  text = trimmed(text);
  if (!begins(text, "+-")) return begins(text, "=@");
  text.remove_prefix(1);
  return !text.empty() && !(begins(text, ".0123456789") && to_number<double>(text));
}

bool needs_apostrophe(std::string_view text, CsvStyle style) {
  if (style == CsvStyle::plain) return is_formula(text);
  return begins(text, "'\t\r\n") || begins(trimmed(text), "=+-@");
}

bool reads_as_value(std::string_view text) {
  if (text == "true" || text == "false" || text == "null") return true;
  const bool nested = (text.starts_with('{') && text.ends_with('}')) ||
                      (text.starts_with('[') && text.ends_with(']'));
  const auto digits = text.substr(text.starts_with('-') ? 1 : 0);
  const bool padded = digits.size() > 1 && digits[0] == '0' && is_digit(digits[1]);
  if (!nested && (padded || !client::Json{text}.number())) return false;
  try {
    client::Json::checked(text);
    return true;
  } catch (const client::Error&) {
    return false;
  }
}

}  // namespace

std::string heading_of(std::string_view field) {
  const bool plain = !field.empty() && !needs_apostrophe(field, CsvStyle::lossless) &&
                     !field.starts_with(field_prefix) &&
                     std::ranges::find(row_columns, field) == row_columns.end();
  return std::string{plain ? "" : field_prefix}.append(field);
}

std::string_view field_of(std::string_view heading) {
  return heading.substr(heading.starts_with(field_prefix) ? field_prefix.size() : 0);
}

// Semicolons and tabs too, which a spreadsheet may split at, and so start a formula in mid-cell.
void append_csv(std::string& out, std::string_view text) {
  const auto is_special = [](char c) {
    return c == ',' || c == '"' || c == '\n' || c == '\r' || c == ';' || c == '\t' || c == '|';
  };
  if (std::ranges::none_of(text, is_special) && trimmed(text).size() == text.size()) {
    out += text;
  } else {
    append_quoted_csv(out, text);
  }
}

void append_quoted_csv(std::string& out, std::string_view text) {
  const auto start = out.size();
  out.resize(start + 2 * text.size() + 2);
  out.resize(start + csv_write(&out[start], out.size() - start, text.data(), text.size()));
}

void append_label_cell(std::string& out, std::string_view text, CsvStyle style) {
  if (needs_apostrophe(text, style)) {
    append_csv(out, std::string{'\''}.append(text));
  } else {
    append_csv(out, text);
  }
}

std::string_view label_of(std::string_view cell) {
  return cell.substr(cell.starts_with('\'') ? 1 : 0);
}

void append_value_cell(std::string& out, client::Json value, CsvStyle style) {
  if (!value.is_string()) {
    append_csv(out, value.text());
    return;
  }
  const auto text = value.string();
  if (style == CsvStyle::lossless && (text.empty() || reads_as_value(text))) {
    append_csv(out, '\'' + text);
  } else {
    append_label_cell(out, text, style);
  }
}

void append_value_of(std::string& out, std::string_view cell) {
  if (reads_as_value(cell)) {
    out += cell;
  } else {
    client::append_quoted(out, label_of(cell));
  }
}

}  // namespace riffle::codec
