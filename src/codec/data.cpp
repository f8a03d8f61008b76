#include "riffle/codec/data.hpp"

#include <algorithm>

#include <boost/container/small_vector.hpp>

#include "riffle/codec/to_json.hpp"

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

Scalar to_scalar(const bson::Element& element) {
  if (const auto number = element.number()) return *number;
  if (element.is(BSON_TYPE_UTF8)) return std::string{*element.text()};
  if (element.is(BSON_TYPE_BOOL)) return bson_iter_bool(element.get());
  if (element.is(BSON_TYPE_NULL)) return nullptr;
  if (const auto date = element.date()) return *date;
  if (const auto id = element.object_id()) return ObjectIdValue{std::string{*id}};
  return Compound{};
}

std::vector<std::string> paths_in(const Filter& filter) {
  std::vector<std::string> paths;
  filter.for_each_condition([&paths](const Condition& each) { paths.push_back(each.path); });
  std::ranges::sort(paths);
  paths.erase(std::ranges::unique(paths).begin(), paths.end());
  return paths;
}

/// Where the elements that are kept begin, in order.
using Kept = std::span<const char* const>;

/// Calls `visit(element, inner)` for each member that is kept or leads to one that is. `inner` is
/// what is kept inside it, and is empty if the member is kept whole.
void for_each_kept(bson::View document, Kept kept, auto visit) {
  for (const auto& element : document) {
    if (kept.empty()) return;
    const auto bytes = element.bytes();
    if (kept.front() >= bytes.end()) continue;
    const auto within = std::ranges::lower_bound(kept, bytes.end()) - kept.begin();
    visit(element, kept.first(kept.front() == bytes.begin() ? 0 : within));
    kept = kept.subspan(within);
  }
}

void write_kept(json::Writer& out, bson::View document, Kept kept) {
  out.object([&] {
    for_each_kept(document, kept, [&](const bson::Element& element, Kept inner) {
      if (inner.empty()) {
        write_member(out, element);
      } else {
        write_kept(out.key(element.key()), element.members(), inner);
      }
    });
  });
}

bson::Document copy_kept(bson::View document, Kept kept) {
  bson::Builder copy;
  for_each_kept(document, kept, [&](const bson::Element& element, Kept inner) {
    if (inner.empty()) {
      copy.add(element.key(), element);
    } else {
      copy.add(element.key(), copy_kept(element.members(), inner));
    }
  });
  return copy.document();
}

void write_all(json::Writer& out, const Data& data) {
  out.object([&] {
    for (const auto& element : data.document) {
      if (!data.shape.owns(element.key())) write_member(out, element);
    }
  });
}

}  // namespace

bson::Document Data::canonical() const {
  return sorted_object(document, [this](std::string_view key) { return !shape.owns(key); });
}

Predicate::Predicate(const Filter& filter)
    : paths_(paths_in(filter)), root_(tests_of(filter)), matcher_(paths_) {}

Predicate::Tests Predicate::tests_of(const Filter& filter) const {
  Tests tests;
  for (const auto& each : filter.conditions) {
    tests.conditions.emplace_back(&each,
                                  std::ranges::lower_bound(paths_, each.path) - paths_.begin());
  }
  for (const auto& choice : filter.choices) {
    auto& prepared = tests.choices.emplace_back();
    for (const auto& each : choice) prepared.push_back(tests_of(each));
  }
  return tests;
}

bool Predicate::passes(const Condition& condition, const bson::Element* value) {
  return condition.holds_for(value == nullptr ? std::nullopt : std::optional{to_scalar(*value)});
}

bool Predicate::holds_for_fields_of(const Data& data) {
  data.match(matcher_);
  return holds_for_values([this](std::size_t path) { return matcher_.find(path); });
}

Projection::Projection(const Fields& fields) {
  if (fields) matcher_.emplace(*fields);
}

void Projection::write(json::Writer& out, const Data& data) {
  if (keeps_all()) {
    write_all(out, data);
  } else {
    write_kept(out, data.document, find_kept(data));
  }
}

bson::Document Projection::copy(const Data& data) {
  return copy_kept(data.document, find_kept(data));
}

Kept Projection::find_kept(const Data& data) {
  kept_.clear();
  if (keeps_all()) {
    for (const auto& member : data.document) {
      if (!data.shape.owns(member.key())) kept_.push_back(member.bytes().begin());
    }
  } else {
    for (const auto& match : data.match(*matcher_)) kept_.push_back(match.member.bytes().begin());
    std::ranges::sort(kept_);
  }
  return kept_;
}

}  // namespace riffle::codec
