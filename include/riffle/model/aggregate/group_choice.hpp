#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/model/aggregate/aggregate.hpp"
#include "riffle/model/filter.hpp"

namespace riffle {

/// Which of an aggregate's groups a reply has, and in what order. Paths are `rows` and
/// `FIELD.FIGURE`.
struct GroupChoice {
  Filter having;
  std::optional<std::string> sort;
  Order order = Order::desc;
  std::optional<std::size_t> limit;
};

/// Takes all the groups, and passes on the chosen ones. With `sort`, it holds those that are among
/// the first so far.
class GroupChooser {
public:
  /// Throws `bad_request` for a path that the aggregate's groups do not have.
  GroupChooser(const Aggregate& aggregate, GroupChoice choice);

  void add(std::optional<std::string_view> node, const Group& group, const GroupVisit& visit);
  /// After the last group.
  void finish(const GroupVisit& visit);

  std::size_t held() const { return first_.size(); }
  std::size_t bytes() const { return bytes_; }

private:
  /// What a path leads to: the group's rows, or one of these of a field.
  struct Place {
    std::optional<std::size_t> field;
    std::optional<std::size_t> figure;
    std::size_t FieldSummary::* count = nullptr;
  };

  struct Ranked {
    long double rank;
    /// Of groups with the same rank, the earlier comes first.
    std::size_t number;
    std::optional<std::string> node;
    Group group;

    friend bool operator<(const Ranked& a, const Ranked& b) {
      return std::tie(a.rank, a.number) < std::tie(b.rank, b.number);
    }
  };

  void learn(const Aggregate& aggregate, const std::string& path, std::string_view field);
  std::optional<Scalar> value_at(const std::string& path, const Group& group) const;
  bool passes(const Group& group) const;
  void rank(std::optional<std::string_view> node, const Group& group);

  GroupChoice choice_;
  std::map<std::string, Place> places_;
  /// How many have passed.
  std::size_t passed_ = 0;
  /// A heap, whose top is the last.
  std::vector<Ranked> first_;
  std::size_t bytes_ = 0;
};

}  // namespace riffle
