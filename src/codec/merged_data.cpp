#include "riffle/codec/merged_data.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "riffle/base/text.hpp"

namespace riffle::codec {
namespace {

/// Whether the way to a path ends early, at something that is no object.
bool is_cut_short(const Data& data, std::string_view path) {
  auto object = data.document;
  for (bool is_top = true; path.find('.') != std::string_view::npos; is_top = false) {
    const auto step = object.find(take_until(path, '.'));
    if (!step || (is_top && data.shape.owns(step->key()))) return false;
    if (!step->is(BSON_TYPE_DOCUMENT)) return true;
    object = step->members();
  }
  return false;
}

void add_time(bson::Builder& times, const bson::Element& member, std::string_view time) {
  if (!member.is(BSON_TYPE_DOCUMENT)) {
    times.add(member.key(), time);
    return;
  }
  bson::Builder inner;
  for (const auto& each : member.members()) add_time(inner, each, time);
  times.add(member.key(), inner.view());
}

bool leads_to_any(std::string_view key, const auto& paths) {
  return std::ranges::any_of(paths,
                             [key](std::string_view path) { return lies_within(path, key); });
}

}  // namespace

MergedData::MergedData(const Fields& paths) : paths_(paths ? &*paths : nullptr) {
  if (paths) open_paths_.assign(paths->begin(), paths->end());
}

void MergedData::add_earlier(const Data& data, Instant time) {
  for (const auto& member : data.document) {
    if (data.shape.owns(member.key())) continue;
    if (paths_ == nullptr || leads_to_any(member.key(), open_paths_))
      add_member(root_, member, time);
  }
  std::erase_if(open_paths_, [this](std::string_view path) { return is_final(path); });
}

void MergedData::add_member(Value& object, const bson::Element& member, Instant time) {
  const bool is_object = member.is(BSON_TYPE_DOCUMENT);
  auto known = object.members.find(member.key());
  if (known == object.members.end()) {
    known = object.members.emplace(member.key(), Value{.time = time}).first;
    object.order.push_back(&*known);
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
    if (dot == std::string_view::npos) return next->second.is_final();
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

bson::Document times_of(const Data& data, Instant time) {
  std::array<char, time_text_bytes> buffer{};
  const std::string_view text{buffer.data(), put_time(buffer.data(), time)};
  bson::Builder times;
  for (const auto& member : data.document) {
    if (!data.shape.owns(member.key())) add_time(times, member, text);
  }
  return times.document();
}

MergedValues::MergedValues(std::vector<std::string> paths) : paths_(std::move(paths)) {}

void MergedValues::add_earlier(const Data& data) {
  if (!std::exchange(has_earlier_, true)) {
    values_.assign(paths_.size(), {});
    found_ = 0;
    settle_by(*newest_);
  }
  data.match(matcher_);
  settle_by(data);
}

/// The matcher has just been given the data.
void MergedValues::settle_by(const Data& data) {
  for (std::size_t path = 0; path < paths_.size(); ++path) {
    auto& [element, is_cut_off] = values_[path];
    if (element) continue;
    const auto* found = matcher_.find(path);
    if (found != nullptr && (!is_cut_off || found->key() == paths_[path])) {
      element = *found;
      ++found_;
    } else if (!is_cut_off) {
      is_cut_off = is_cut_short(data, paths_[path]);
    }
  }
}

bool MergedValues::are_whole() const {
  for (std::size_t path = 0; path < paths_.size(); ++path) {
    if (const auto* value = find(path); value != nullptr && value->is(BSON_TYPE_DOCUMENT))
      return false;
  }
  return are_found();
}

bool MergedOutline::add_earlier(const Data& data) {
  bool changes = false;
  for (const auto& member : data.document) {
    if (data.shape.owns(member.key())) continue;
    if (paths_ == nullptr || leads_to_any(member.key(), *paths_)) changes |= add_member(0, member);
  }
  return changes;
}

bool MergedOutline::add_member(std::size_t object, const bson::Element& member) {
  auto path = object;
  boost::hash_combine(path, member.key());
  const bool is_object = member.is(BSON_TYPE_DOCUMENT);
  auto [known, changes] = is_open_.try_emplace(path, is_object);
  if (!known->second) return changes;
  if (!is_object) {
    known->second = false;
    return true;
  }
  for (const auto& inner : member.members()) changes |= add_member(path, inner);
  return changes;
}

}  // namespace riffle::codec
