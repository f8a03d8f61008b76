#include "riffle/store/read/list_nodes.hpp"

#include "riffle/store/read/search.hpp"

namespace riffle::store {
namespace {

class LatestTimes final : public NodeLister {
public:
  LatestTimes(Link& link, const Collection& collection, const NodeQuery& query, NodePage& page)
      : link_(link), collection_(collection), query_(query), page_(page) {}

  void look_at(std::span<const std::string_view> nodes) override {
    seen_.clear();
    std::vector<NodeWindow> searches;
    for (const auto node : nodes) {
      seen_.push_back({std::string{node}});
      searches.push_back({node, {.to = query_.now + Duration{1}}});
    }
    search(link_, collection_, searches, Order::desc, [this](std::size_t number, const Row& row) {
      seen_[number].latest = row.location.time;
      return false;
    });
    // A node without any so far has only reports that are dated ahead, or only misfits.
    for (std::size_t number = 0; number < nodes.size(); ++number) {
      if (seen_[number].latest) page_.with_reports.insert(seen_[number].node);
      searches[number].window = seen_[number].latest ? Window::none() : Window{.from = query_.now};
    }
    search(link_, collection_, searches, Order::desc,
           [this](std::size_t number, const Row& /*row*/) {
             page_.with_reports.insert(seen_[number].node);
             return false;
           });
  }

  bool is_listed(std::size_t number) const override {
    const auto& [node, latest] = seen_[number];
    return page_.with_reports.contains(node) &&
           (!query_.silent_since || latest < query_.silent_since);
  }

  bool try_add(std::size_t number) override {
    page_.entries.push_back(std::move(seen_[number]));
    return true;
  }

private:
  Link& link_;
  const Collection& collection_;
  const NodeQuery& query_;
  NodePage& page_;
  std::vector<NodePage::Entry> seen_;
};

}  // namespace

NodePage list_nodes(Link& link, const Collection& collection, const NodeQuery& query) {
  NodePage page;
  if (!collection.layout->has_nodes()) return page;
  LatestTimes lister{link, collection, query, page};
  page.end = page_nodes(link, collection, query.range, lister);
  return page;
}

}  // namespace riffle::store
