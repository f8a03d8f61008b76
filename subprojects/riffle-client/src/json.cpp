#include "riffle/client/json.hpp"

#include <charconv>

#include "json_scanner.hpp"

namespace riffle::client {
namespace {

constexpr std::size_t usual_members = 16;

template <class Number>
std::optional<Number> whole_number(std::string_view text) {
  // from_chars would also read `nan` and `inf`.
  if (text.empty() || text.back() < '0' || text.back() > '9') return std::nullopt;
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

bool spells(std::string_view quoted, std::string_view name) {
  if (quoted.find('\\') != std::string_view::npos) return Json{quoted}.string() == name;
  return quoted.size() == name.size() + 2 && quoted.substr(1, name.size()) == name;
}

}  // namespace

bool JsonScanner::seek(std::string_view name) {
  if (!enter('{')) return false;
  for (; at_value(); take()) {
    if (spells(take(), name)) return true;
  }
  return false;
}

std::optional<double> Json::number() const { return whole_number<double>(text_); }

std::optional<std::int64_t> Json::integer() const { return whole_number<std::int64_t>(text_); }

Json Json::operator[](std::string_view name) const {
  JsonScanner scanner{text_};
  return scanner.seek(name) ? Json{scanner.take()} : Json{};
}

std::vector<Json::Member> Json::members() const {
  std::vector<Member> members;
  JsonScanner scanner{text_};
  if (!scanner.enter('{')) return members;
  members.reserve(usual_members);
  while (scanner.at_value()) {
    members.push_back({.name = Json{scanner.take()}.string(), .value = Json{scanner.take()}});
  }
  return members;
}

std::vector<Json> Json::elements() const {
  std::vector<Json> elements;
  JsonScanner scanner{text_};
  if (!scanner.enter('[')) return elements;
  while (scanner.at_value()) elements.emplace_back(scanner.take());
  return elements;
}

}  // namespace riffle::client
