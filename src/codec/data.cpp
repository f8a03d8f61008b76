#include "riffle/codec/data.hpp"

#include <algorithm>

#include <boost/container/small_vector.hpp>

namespace riffle::codec {
namespace {

constexpr std::size_t usual_members = 16;

void add_canonical(bson::Builder& builder, const bson::Element& element);

bson::Document sorted_object(bson::View document, auto is_wanted) {
  boost::container::small_vector<bson::Element, usual_members> members;
  for (const auto& member : document) {
    if (is_wanted(member.key())) members.push_back(member);
  }
  boost::container::small_vector<const bson::Element*, usual_members> sorted;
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

bson::Document Data::canonical() const {
  return sorted_object(document, [this](std::string_view key) { return !shape.owns(key); });
}

}  // namespace riffle::codec
