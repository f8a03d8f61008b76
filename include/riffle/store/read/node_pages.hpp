#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// Asks for a page of nodes, in storage order.
struct NodeRange {
  std::string prefix;
  std::optional<std::string> after;
  std::size_t limit = 0;
};

struct NodePageEnd {
  /// The last node looked at, listed or not.
  std::optional<std::string> last;
  bool has_next = false;
};

/// What a page of nodes is filled by.
class NodeLister {
public:
  virtual ~NodeLister() = default;

  /// Looks at some more nodes, in place of the last ones.
  virtual void look_at(std::span<const std::string_view> nodes) = 0;
  /// Whether the one with this number among them belongs on a page.
  virtual bool is_listed(std::size_t number) const = 0;
  /// Puts it on the page. False if the page has no room for it.
  virtual bool try_add(std::size_t number) = 0;
};

/// A page stops short where it has looked at many nodes that it does not list, or used half its
/// time.
NodePageEnd page_nodes(Link& link, const Collection& collection, const NodeRange& range,
                       NodeLister& lister);

/// Gives every node that begins with the prefix, a group at a time.
void visit_nodes(Link& link, const Collection& collection, const std::string& given_prefix,
                 const std::function<void(std::span<const std::string_view>)>& visit);

}  // namespace riffle::store
