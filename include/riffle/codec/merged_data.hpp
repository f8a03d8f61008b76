#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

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

  /// Whether no earlier report can change what the paths lead to.
  bool is_complete() const { return paths_ != nullptr && open_paths_.empty(); }

  /// An estimate of the memory held.
  std::size_t bytes() const { return bytes_; }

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
  std::size_t bytes_ = 0;
};

}  // namespace riffle::codec
