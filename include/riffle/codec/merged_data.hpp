#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "riffle/codec/data.hpp"
#include "riffle/model/selection.hpp"

namespace riffle::codec {

/// A device's state: the data of its reports, laid over one another. Objects merge member by
/// member. Anything else is one value, which replaces all that came before it.
class MergedData {
public:
  /// With `paths`, it may leave out whatever they do not lead to. They must outlive it.
  explicit MergedData(const Fields& paths);

  /// Reports are added from the newest back.
  void add_earlier(const Data& data, Instant time);

  /// Adds the members, of which those of the newest report come first.
  void add_values_to(bson::Builder& document) const;
  /// Has the shape of the data, with each value's time as text in its place.
  bson::Document times() const;

private:
  struct Value {
    /// A document of this one member. Absent for an object.
    std::optional<bson::Document> member;
    Instant time;
    /// An object that an earlier report had as a single value, and so began anew after that.
    bool is_closed = false;
    std::map<std::string, Value, std::less<>> members;
    /// Into `members`, in the order in which they were met.
    std::vector<const std::pair<const std::string, Value>*> order;

    bool is_final() const { return member || is_closed; }
  };

  using AddLeaf = void (*)(bson::Builder&, std::string_view key, const Value&);

  void add_member(Value& object, const bson::Element& member, Instant time);
  bool is_final(std::string_view path) const;
  static void add_members(bson::Builder& document, const Value& object, AddLeaf add_leaf);

  const std::vector<std::string>* paths_;
  std::vector<std::string_view> open_paths_;
  Value root_;
};

/// The `times` of a state that is one report.
bson::Document times_of(const Data& data, Instant time);

/// What some paths lead to in such a state, found without building it. It is for one thread.
class MergedValues {
public:
  /// The paths must differ.
  explicit MergedValues(std::vector<std::string> paths);

  const std::vector<std::string>& paths() const { return paths_; }

  /// Begins a state. The reports must outlive the use of its values.
  void start_with(const Data& newest) {
    found_ = newest.match(matcher_).size();
    newest_.emplace(newest);
    has_earlier_ = false;
  }
  void add_earlier(const Data& data);

  /// Null if the path with this number leads to nothing. Of an object, it gives only the newest
  /// part.
  const bson::Element* find(std::size_t path) const {
    if (!has_earlier_) return matcher_.find(path);
    const auto& element = values_[path].element;
    return element ? &*element : nullptr;
  }

  /// Whether no earlier report can change what `find` gives.
  bool are_found() const { return found_ == paths_.size(); }
  /// Whether none can add to an object either.
  bool are_whole() const;

private:
  struct Value {
    std::optional<bson::Element> element;
    /// It lies within something that has become a single value, so only a top-level member with the
    /// whole path as its key can still give it.
    bool is_cut_off = false;
  };

  void settle_by(const Data& data);

  std::vector<std::string> paths_;
  BsonPathMatcher matcher_{paths_};
  std::optional<Data> newest_;
  /// Until it has, the values are the matcher's.
  bool has_earlier_ = false;
  std::vector<Value> values_;
  std::size_t found_ = 0;
};

/// Tells which reports have a part in such a state. One that has none can never gain one by newer
/// reports.
class MergedOutline {
public:
  /// With `paths`, only what they may lead to counts. They must outlive it.
  explicit MergedOutline(const Fields* paths = nullptr)
      : paths_(paths != nullptr && *paths ? &**paths : nullptr) {}

  /// Reports are added from the newest back. Returns whether this one changes the state.
  bool add_earlier(const Data& data);

private:
  bool add_member(std::size_t object, const bson::Element& member);

  const std::vector<std::string>* paths_;
  /// For the hash of each member's path: whether it is an object that earlier ones can add to.
  boost::unordered_flat_map<std::size_t, bool> is_open_;
};

}  // namespace riffle::codec
