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

bool all_hold(std::span<const Condition> conditions, const std::optional<Scalar>& value) {
  return std::ranges::all_of(conditions, [&](auto& each) { return each.holds_for(value); });
}

std::vector<std::string> paths_of(const auto& tests) {
  std::vector<std::string> paths;
  paths.reserve(tests.size());
  for (const auto& test : tests) paths.push_back(test.conditions.front().path);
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
    : tests_(tests_in(filter)),
      values_needed_(std::ranges::count(tests_, true, &Test::needs_value)),
      matcher_(paths_of(tests_)) {}

std::vector<Predicate::Test> Predicate::tests_in(const Filter& filter) {
  std::vector<Test> tests;
  for (auto first = filter.begin(); first != filter.end();) {
    const auto end =
        std::find_if(first, filter.end(), [&](auto& next) { return next.path != first->path; });
    const std::span conditions{first, end};
    tests.push_back({conditions, !all_hold(conditions, std::nullopt)});
    first = end;
  }
  return tests;
}

bool Predicate::all_tests_pass(const Data& data) {
  auto missing = values_needed_;
  for (const auto& match : data.match(matcher_)) {
    const auto& test = tests_[match.path];
    if (!all_hold(test.conditions, to_scalar(match.member))) return false;
    if (test.needs_value) --missing;
  }
  return missing == 0;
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
