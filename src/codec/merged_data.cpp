#include "riffle/codec/merged_data.hpp"

#include <algorithm>

namespace riffle::codec {

MergedData::MergedData(const Fields& paths) : paths_(paths ? &*paths : nullptr) {
  if (paths) open_paths_.assign(paths->begin(), paths->end());
}

void MergedData::add_earlier(const Data& data, Instant time) {
  for (const auto& member : data.document) {
    const auto key = member.key();
    const auto leads_here = [key](std::string_view path) { return lies_within(path, key); };
    if (data.shape.owns(key)) continue;
    if (paths_ == nullptr || std::ranges::any_of(open_paths_, leads_here)) {
      add_member(root_, member, time);
    }
  }
  std::erase_if(open_paths_, [this](std::string_view path) { return is_final(path); });
}

void MergedData::add_member(Value& object, const bson::Element& member, Instant time) {
  const bool is_object = member.is(BSON_TYPE_DOCUMENT);
  auto known = object.members.find(member.key());
  if (known == object.members.end()) {
    known = object.members.emplace(member.key(), Value{.time = time}).first;
    object.order.push_back(&*known);
    bytes_ += 2 * sizeof(Value) + member.key().size() + (is_object ? 0 : member.bytes().size());
    if (!is_object) known->second.member = bson::object("", member);
  }
  auto& value = known->second;
  if (value.is_final()) return;
  if (!is_object) {
    value.is_closed = true;
    return;
  }
  for (const auto& inner : member.members()) add_member(value, inner, time);
}

/// A path names a top-level member as it is written, or else steps into objects at each dot.
bool MergedData::is_final(std::string_view path) const {
  if (const auto named = root_.members.find(path); named != root_.members.end()) {
    return named->second.is_final();
  }
  for (const auto* object = &root_;;) {
    const auto dot = path.find('.');
    const auto next = object->members.find(path.substr(0, dot));
    if (next == object->members.end()) return false;
    if (next->second.is_final()) return true;
    if (dot == std::string_view::npos) return false;
    object = &next->second;
    path.remove_prefix(dot + 1);
  }
}

void MergedData::add_members(bson::Builder& document, const Value& object, AddLeaf add_leaf) {
  for (const auto* entry : object.order) {
    const auto& [key, value] = *entry;
    if (value.member) {
      add_leaf(document, key, value);
      continue;
    }
    bson::Builder inner;
    add_members(inner, value, add_leaf);
    document.add(key, inner.view());
  }
}

void MergedData::add_values_to(bson::Builder& document) const {
  add_members(document, root_, [](bson::Builder& out, std::string_view key, const Value& value) {
    out.add(key, *value.member->view().begin());
  });
}

bson::Document MergedData::times() const {
  bson::Builder times;
  add_members(times, root_, [](bson::Builder& out, std::string_view key, const Value& value) {
    out.add(key, to_text(value.time));
  });
  return times.document();
}

}  // namespace riffle::codec
