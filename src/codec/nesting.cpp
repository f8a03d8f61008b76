#include "riffle/codec/nesting.hpp"

#include <algorithm>

#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"
#include "riffle/model/path_matcher.hpp"

namespace riffle::codec {
namespace {

using Paths = std::span<const std::string>;

/// Copies what is not at one of the paths to `rest`, and what is to `top`. `prefix` is the path of
/// `object`, with a dot.
void take_out(bson::View object, const std::string& prefix, Paths paths, bson::Builder& rest,
              bson::Builder& top) {
  for (const auto& member : object) {
    const auto key = member.key();
    const auto is_step = [&](std::string_view path) {
      return path.starts_with(prefix) && lies_within(path.substr(prefix.size()), key);
    };
    const auto path = std::ranges::find_if(paths, is_step);
    const bool ends_here = path != paths.end() && path->size() == prefix.size() + key.size();
    if (path == paths.end()) {
      rest.add(key, member);
      continue;
    }
    if (key.find('.') != std::string_view::npos) {
      // A key with a dot is no step. At the top level it would pass for the field itself.
      if (!ends_here || !prefix.empty()) rest.add(key, member);
    } else if (ends_here) {
      top.add(*path, member);
    } else if (member.is(BSON_TYPE_DOCUMENT)) {
      bson::Builder inner;
      take_out(member.members(), prefix + std::string{key} + '.', paths, inner, top);
      if (!inner.view().empty()) rest.add(key, inner.view());
    } else {
      rest.add(key, member);
    }
  }
}

/// `object`, with `value` at the part of its key that begins at `start`.
bson::Document put_in(bson::View object, const bson::Element& value, std::size_t start) {
  const auto path = value.key();
  const auto dot = path.find('.', start);
  const auto step = path.substr(start, dot - start);
  const auto in_the_way = object.find(step);
  if (in_the_way && !in_the_way->is(BSON_TYPE_DOCUMENT)) {
    throw bad_field("data." + std::string{path.substr(0, dot)},
                    "must be an object, since the layout keeps " + cite(path) + " in it");
  }
  bson::Builder result;
  const auto add_step = [&] {
    if (dot == std::string_view::npos) {
      result.add(step, value);
    } else {
      result.add(step, put_in(object.members(step), value, dot + 1));
    }
  };
  for (const auto& member : object) {
    if (member.bytes().begin() == value.bytes().begin()) {
      add_step();
    } else if (member.key() != step) {
      result.add(member.key(), member);
    }
  }
  if (start > 0) add_step();
  return result.document();
}

}  // namespace

bson::Document flatten(bson::View stored, Paths paths) {
  bson::Builder flat;
  take_out(stored, "", paths, flat, flat);
  return flat.document();
}

bson::Document nest(bson::View flat, Paths paths) {
  bson::Document stored{flat};
  for (const auto& path : paths) {
    if (const auto value = stored.view().find(path)) stored = put_in(stored, *value, 0);
  }
  return stored;
}

}  // namespace riffle::codec
