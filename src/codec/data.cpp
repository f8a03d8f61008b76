#include "riffle/codec/data.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "riffle/codec/to_json.hpp"

namespace riffle::codec {
namespace {

Scalar to_scalar(const bson::Element& element) {
  if (const auto number = element.number()) return *number;
  if (element.is(BSON_TYPE_UTF8)) return std::string{*element.text()};
  if (element.is(BSON_TYPE_BOOL)) return bson_iter_bool(element.get());
  if (element.is(BSON_TYPE_NULL)) return nullptr;
  return Compound{};
}

/// Writes the elements that begin at the sorted addresses `kept`, and the objects around them.
void write_kept(json::Writer& out, bson::View document, std::span<const char* const> kept) {
  out.object([&] {
    for (const auto& element : document) {
      const auto bytes = element.bytes();
      const auto next = std::ranges::lower_bound(kept, bytes.begin());
      if (next == kept.end() || *next >= bytes.end()) continue;
      out.key(element.key());
      *next == bytes.begin() ? write_value(out, element) : write_kept(out, element.members(), kept);
    }
  });
}

void add_canonical(bson::Builder& builder, const bson::Element& element);

bson::Document sorted_object(bson::View document, auto is_wanted) {
  std::vector<bson::Element> members;
  for (const auto& member : document) {
    if (is_wanted(member.key())) members.push_back(member);
  }
  std::vector<const bson::Element*> sorted;
  sorted.reserve(members.size());
  for (const auto& member : members) sorted.push_back(&member);
  std::ranges::sort(sorted, {},
                    [](const auto* member) { return std::pair{member->key(), member}; });
  bson::Builder builder;
  for (const auto* member : sorted) add_canonical(builder, *member);
  return builder.document();
}

void add_canonical(bson::Builder& builder, const bson::Element& element) {
  const auto key = element.key();
  if (element.is(BSON_TYPE_INT32)) {
    builder.add(key, element.number()->integer());
  } else if (element.is(BSON_TYPE_DOCUMENT)) {
    builder.add(key, sorted_object(element.members(), [](std::string_view) { return true; }));
  } else if (element.is(BSON_TYPE_ARRAY)) {
    bson::Builder items;
    for (const auto& item : element.members()) add_canonical(items, item);
    builder.add(key, items.array());
  } else {
    builder.add(key, element);
  }
}

}  // namespace

std::optional<bson::Element> Data::find_top(std::string_view key) const {
  return shape_.owns(key) ? std::nullopt : document_.find(key);
}

std::optional<bson::Element> Data::find(std::string_view path) const {
  auto element = find_top(path);
  auto dot = path.find('.');
  if (element || dot == std::string_view::npos) return element;
  element = find_top(path.substr(0, dot));
  while (element && dot != std::string_view::npos) {
    if (!element->is(BSON_TYPE_DOCUMENT)) return std::nullopt;
    path.remove_prefix(dot + 1);
    dot = path.find('.');
    element = element->members().find(path.substr(0, dot));
  }
  return element;
}

bool Data::passes(const Filter& filter) const {
  return std::ranges::all_of(filter, [this](const Condition& condition) {
    const auto element = find(condition.path);
    return condition.holds_for(element ? std::optional{to_scalar(*element)} : std::nullopt);
  });
}

void Data::write(json::Writer& out, const Fields& fields) const {
  if (!fields) {
    out.object([&] {
      for (const auto& element : document_) {
        if (const auto key = element.key(); !shape_.owns(key)) write_value(out.key(key), element);
      }
    });
    return;
  }
  std::vector<const char*> kept;
  for (const auto& path : *fields) {
    if (const auto element = find(path)) kept.push_back(element->bytes().begin());
  }
  std::ranges::sort(kept);
  write_kept(out, document_, kept);
}

bson::Document Data::canonical() const {
  return sorted_object(document_, [this](std::string_view key) { return !shape_.owns(key); });
}

}  // namespace riffle::codec
