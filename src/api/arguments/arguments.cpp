#include "riffle/api/arguments/arguments.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "riffle/base/text.hpp"

namespace riffle::api {
namespace {

std::string_view take_word(std::string_view& list) {
  const auto word = std::string_view{list.begin(), std::ranges::find(list, ' ')};
  list.remove_prefix(std::min(word.size() + 1, list.size()));
  return word;
}

bool has_word(std::string_view list, std::string_view word) {
  while (!list.empty()) {
    if (is_same_word(take_word(list), word)) return true;
  }
  return false;
}

}  // namespace

void Arguments::allow_only(std::initializer_list<std::string_view> lists) const {
  for (const auto member : object_) {
    if (std::ranges::any_of(lists, [&](auto list) { return has_word(list, member.key()); }))
      continue;
    const auto known = fmt::format("{}", fmt::join(lists, " "));
    auto words = words_of(known);
    std::erase(words, "");
    throw Error{Code::bad_request,
                fmt::format("unknown field {}; the fields here are {}", cite(member.key()),
                            fmt::join(words, ", ")),
                member.key()};
  }
  if (const auto field = object_.repeated_key()) throw bad_field(*field, "is given twice");
}

std::optional<json::Value> Arguments::find(std::string_view field) const {
  const auto value = object_.find(field);
  return value && value->is(json::Kind::null) ? std::nullopt : value;
}

std::optional<json::Value> Arguments::find(std::string_view field, json::Kind kind,
                                           std::string_view complaint) const {
  const auto value = find(field);
  if (value && !value->is(kind)) throw bad_field(field, complaint);
  return value;
}

bool Arguments::is_null(std::string_view field) const {
  return object_.find(field) && !find(field);
}

std::optional<std::string_view> Arguments::text(std::string_view field) const {
  const auto value = find(field, json::Kind::string, "must be a string");
  return value ? std::optional{value->text()} : std::nullopt;
}

bool Arguments::flag(std::string_view field) const {
  const auto value = find(field, json::Kind::boolean, "must be true or false");
  return value && value->is_true();
}

std::optional<std::size_t> Arguments::count(std::string_view field, std::size_t least,
                                            std::size_t most) const {
  const auto value = find(field);
  if (!value) return std::nullopt;
  if (!value->is_integer()) throw bad_field(field, "must be an integer");
  const auto number = to_number<std::size_t>(value->text());
  if (number && *number >= least && *number <= most) return number;
  throw bad_field(field, fmt::format("must be from {} to {}", least, most));
}

std::optional<Instant> Arguments::time(std::string_view field, const TimeReader& reader,
                                       TimeUse use) const {
  const auto value = find(field);
  return value ? std::optional{read_time(*value, field, reader, use)} : std::nullopt;
}

std::optional<json::Value> Arguments::object(std::string_view field) const {
  return find(field, json::Kind::object, "must be an object");
}

std::optional<json::Value> Arguments::list(std::string_view field, std::size_t most,
                                           const char* limit) const {
  const auto value = find(field, json::Kind::array, "must be a list");
  if (!value || value->size() <= most) return value;
  throw Error{Code::too_large,
              fmt::format("{} has {} items; the limit is {}", field, value->size(), most), field}
      .at_limit(limit);
}

std::optional<std::vector<std::string>> Arguments::texts(std::string_view field,
                                                         std::size_t most) const {
  const auto items = list(field, most);
  if (!items) return std::nullopt;
  std::vector<std::string> texts;
  for (const auto item : *items) {
    if (!item.is(json::Kind::string)) throw bad_field(field, "must be a list of strings");
    texts.emplace_back(item.text());
  }
  return without_repeats(std::move(texts));
}

Error Arguments::not_one_of(std::span<const std::string_view> words, std::string_view given,
                            std::string_view field) {
  return bad_field(field,
                   fmt::format("must be one of {}, not {}", fmt::join(words, ", "), cite(given)));
}

Instant read_time(json::Value value, std::string_view field, const TimeReader& reader,
                  TimeUse use) {
  if (value.is(json::Kind::number)) return TimeReader::from_number(value.text(), use, field);
  if (value.is(json::Kind::string)) return reader.from_text(value.text(), use, field);
  throw bad_field(field, "must be a time: a string or a number");
}

std::vector<std::string> without_repeats(std::vector<std::string> texts) {
  std::set<std::string> seen;
  if (texts.size() > 1) std::erase_if(texts, [&](auto& text) { return !seen.insert(text).second; });
  return texts;
}

std::vector<std::string_view> words_of(std::string_view list) {
  std::vector<std::string_view> words;
  while (!list.empty()) words.push_back(take_word(list));
  return words;
}

}  // namespace riffle::api
