#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

namespace riffle {

/// Whether `path` is `outer`, or leads into it.
inline bool lies_within(std::string_view path, std::string_view outer) {
  return path.starts_with(outer) && (path.size() == outer.size() || path[outer.size()] == '.');
}

/// A list of different paths, prepared for looking up.
class PathIndex {
public:
  explicit PathIndex(std::span<const std::string> paths) {
    numbers_.reserve(paths.size());
    for (std::size_t number = 0; const auto& path : paths) {
      numbers_.emplace(path, number++);
      lengths_ |= length_bit(path);
      if (path.find('.') != std::string::npos) dotted_.push_back(path);
    }
    std::ranges::sort(dotted_);
  }

  std::size_t size() const { return numbers_.size(); }
  bool has_dots() const { return !dotted_.empty(); }

  /// The path's number in the list.
  std::optional<std::size_t> find(std::string_view path) const {
    if ((lengths_ & length_bit(path)) == 0) return std::nullopt;
    const auto found = numbers_.find(path);
    return found == numbers_.end() ? std::nullopt : std::optional{found->second};
  }

  /// Whether any path begins with `prefix`, which ends in a dot.
  bool has_prefix(std::string_view prefix) const {
    const auto first = std::ranges::lower_bound(dotted_, prefix, std::less<>{});
    return first != dotted_.end() && first->starts_with(prefix);
  }

private:
  struct Hash : boost::hash<std::string_view> {
    using is_transparent = void;
  };

  static std::uint64_t length_bit(std::string_view path) {
    return std::uint64_t{1} << (path.size() % 64);
  }

  boost::unordered_flat_map<std::string, std::size_t, Hash, std::equal_to<>> numbers_;
  /// Sorted.
  std::vector<std::string> dotted_;
  /// A bit for each length that a path has, which rules out most keys without hashing them.
  std::uint64_t lengths_ = 0;
};

/// Finds any number of paths in one pass over an object. A path names a top-level member as it is
/// written, or else steps into objects at each dot. A matcher is for one thread.
///
/// `Syntax` says how objects are read. It has a type `Member`, and the functions `key_of`,
/// `is_object` and `members_of`, each of which takes a member.
template <class Syntax>
class PathMatcher {
public:
  using Member = typename Syntax::Member;

  struct Match {
    /// The path's number in the list.
    std::size_t path;
    Member member;
    bool is_top_level;
  };

  explicit PathMatcher(std::span<const std::string> paths)
      : index_(paths), match_of_(paths.size(), no_match) {}

  /// The paths that the object has, in no order, valid until the next call. A top-level member is
  /// passed over if its key `is_hidden`.
  std::span<const Match> match(const auto& members, auto is_hidden) {
    for (const auto& old : matches_) match_of_[old.path] = no_match;
    matches_.clear();
    for (const auto& member : members) {
      const std::string_view key = Syntax::key_of(member);
      if (const auto path = index_.find(key); path && !is_hidden(key)) add({*path, member, true});
      if (index_.has_dots()) {
        if (Syntax::is_object(member) && is_step(key) && !is_hidden(key)) match_within(member);
      } else if (matches_.size() == index_.size()) {
        break;
      }
    }
    return matches_;
  }

  /// What the last `match` has found at the path with this number. Null if nothing.
  const Member* find(std::size_t path) const {
    return match_of_[path] == no_match ? nullptr : &matches_[match_of_[path]].member;
  }

private:
  static constexpr std::size_t no_match = SIZE_MAX;

  /// A key with a dot cannot be one step of a path.
  static bool is_step(std::string_view key) { return key.find('.') == std::string_view::npos; }

  void match_within(const Member& object) {
    const auto outer_size = path_.size();
    path_.append(Syntax::key_of(object)).push_back('.');
    if (index_.has_prefix(path_)) {
      for (const auto& member : Syntax::members_of(object)) {
        if (is_step(Syntax::key_of(member))) match_nested(member);
      }
    }
    path_.resize(outer_size);
  }

  void match_nested(const Member& member) {
    const auto prefix_size = path_.size();
    const auto path = index_.find(path_.append(Syntax::key_of(member)));
    path_.resize(prefix_size);
    if (path) add({*path, member, false});
    if (Syntax::is_object(member)) match_within(member);
  }

  /// The first match of a path stands, except that a top-level one replaces a nested one.
  void add(Match match) {
    auto& known = match_of_[match.path];
    if (known == no_match) {
      known = matches_.size();
      matches_.push_back(std::move(match));
    } else if (match.is_top_level && !matches_[known].is_top_level) {
      matches_[known] = std::move(match);
    }
  }

  PathIndex index_;
  std::vector<Match> matches_;
  /// For each path, where it is in `matches_`.
  std::vector<std::size_t> match_of_;
  /// The path of the object that is being searched.
  std::string path_;
};

}  // namespace riffle
