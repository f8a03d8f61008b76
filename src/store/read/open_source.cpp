#include "riffle/store/read/open_source.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "riffle/store/read/orders/merged_by_time.hpp"
#include "riffle/store/read/orders/one_range.hpp"
#include "riffle/store/read/orders/storage_order.hpp"

namespace riffle::store {
namespace {

class Opener {
public:
  Opener(const Reading& reading, const Selection& selection, const Start& start)
      : reading_(reading), selection_(selection), window_(selection.window()), start_(start) {
    if (const auto* past = std::get_if<Past>(&start)) {
      check_suits(past->position);
      place_.emplace(past->position.place);
      location_ = layout().locate(*place_);
    }
  }

  std::unique_ptr<RowSource> open() const {
    if (selection_.prefix) layout().check_prefix_given();
    if (selection_.nodes) return open_nodes();
    if (!selection_.prefix && layout().range_of_all({}).by_time) return open_all_by_time();
    return open_in_storage_order();
  }

private:
  const Layout& layout() const { return reading_.layout(); }
  bool is_ascending() const { return reading_.order == Order::asc; }

  void check_suits(const Position& position) const {
    if (position.scope == scope_for(reading_.collection, selection_) &&
        bson::View::is_valid(position.place)) {
      return;
    }
    throw Error{
        Code::bad_bookmark,
        "the bookmark is from another collection, or another kind of order: one from a walk "
        "with node or nodes does not suit a walk without, and one from a walk with prefix "
        "suits only the same prefix"};
  }

  std::unique_ptr<RowSource> source_of(std::vector<RangeReader> readers) const {
    if (readers.size() == 1) return std::make_unique<OneRange>(std::move(readers.front()));
    return std::make_unique<MergedByTime>(reading_, std::move(readers));
  }

  std::unique_ptr<RowSource> open_nodes() const {
    layout().check_node_given(true);
    std::vector<std::string_view> nodes{selection_.nodes->begin(), selection_.nodes->end()};
    std::ranges::sort(nodes);
    if (!is_ascending()) std::ranges::reverse(nodes);
    std::vector<RangeReader> readers;
    readers.reserve(nodes.size());
    for (const auto node : nodes) {
      auto range = layout().range_of(node, window_left(node));
      if (!range) continue;
      auto& reader = readers.emplace_back(reading_, std::move(*range));
      if (place_ && location_.node == node && window_.contains(location_.time)) {
        reader.start_past(*place_);
      }
    }
    return source_of(std::move(readers));
  }

  std::unique_ptr<RowSource> open_all_by_time() const {
    const auto window = window_left(std::nullopt);
    if (window.empty()) return source_of({});
    RangeReader reader{reading_, layout().range_of_all(window)};
    if (place_ && window_.contains(location_.time)) reader.start_past(*place_);
    return std::make_unique<OneRange>(std::move(reader));
  }

  std::unique_ptr<RowSource> open_in_storage_order() const {
    if (std::holds_alternative<FromTime>(start_)) {
      throw bad_field("at", "can be a time only where the selection has node or nodes");
    }
    if (window_.empty()) return source_of({});
    const auto prefix = selection_.prefix.value_or("");
    RangeReader reader{reading_, layout().range_of_nodes(prefix)};
    if (place_) reader.start_past(*place_);
    // Integers that begin with the same digits do not lie together.
    const bool has_other_nodes = !prefix.empty() && layout().shape().node_type == NodeType::integer;
    if (window_ == Window{} && !has_other_nodes) {
      return std::make_unique<OneRange>(std::move(reader));
    }
    return std::make_unique<StorageOrder>(reading_, window_, prefix, std::move(reader));
  }

  /// The times that are left for `node` from the start on.
  Window window_left(std::optional<std::string_view> node) const {
    Instant cut;
    if (const auto* from = std::get_if<FromTime>(&start_)) {
      cut = from->time;
    } else if (place_) {
      // Rows of one instant are in order of node, so some nodes have theirs still to come.
      const bool is_instant_left =
          !node || (is_ascending() ? *node >= location_.node : *node <= location_.node);
      const bool cuts_before_instant = is_ascending() ? is_instant_left : !is_instant_left;
      cut = cuts_before_instant ? location_.time : location_.time + Duration{1};
    } else {
      return window_;
    }
    return window_.within(is_ascending() ? Window{.from = cut} : Window{.to = cut});
  }

  const Reading& reading_;
  const Selection& selection_;
  Window window_;
  const Start& start_;
  /// Of the document that the start is past, if it is.
  std::optional<bson::View> place_;
  Location location_;
};

}  // namespace

std::unique_ptr<RowSource> open_source(const Reading& reading, const Selection& selection,
                                       const Start& start) {
  return Opener{reading, selection, start}.open();
}

std::uint32_t scope_for(const Collection& collection, const Selection& selection) {
  std::string order = selection.nodes ? "time" : "storage";
  if (selection.prefix) order = "prefix " + *selection.prefix;
  return scope_of(
      fmt::format("{}\n{}\n{}", collection.name(), collection.layout->shape().identity(), order));
}

}  // namespace riffle::store
