#include "riffle/store/read/orders/node_by_node.hpp"

#include <algorithm>
#include <utility>

namespace riffle::store {
namespace {

/// A group has at most so many times the nodes of the one before it.
constexpr std::size_t group_growth = 8;

}  // namespace

NodeByNode::NodeByNode(const Reading& reading, std::span<const NodeWindow> ranges)
    : reading_(reading), listed_(ranges) {}

NodeByNode::NodeByNode(const Reading& reading, Window window,
                       const std::optional<std::string>& node, NodeFinder finder,
                       std::string prefix)
    : reading_(reading), finder_(std::move(finder)), window_(window), prefix_(std::move(prefix)) {
  if (node) inputs_.push_back({reader_for({*node, window_})});
}

const Row* NodeByNode::next(const Demand& demand) {
  while (true) {
    if (inputs_.empty()) open_group(demand);
    if (inputs_.empty()) return nullptr;
    auto& [reader, placeholder, given] = inputs_.front();
    if (reader && reader->advance(demand.of_one_range())) {
      if (demand.goes_on) reader->prefetch(demand.of_one_range());
      ++given;
      return &reader->row();
    }
    if (given == 0 && placeholder && !placeholder_.is_placeholder) {
      placeholder_ = {placeholder->document, placeholder->location, true};
      return &placeholder_;
    }
    placeholder_ = {};
    yield_ = {yield_.nodes + 1, yield_.rows + given, std::max(yield_.most_of_a_node, given)};
    inputs_.pop_front();
  }
}

std::size_t NodeByNode::bytes() const {
  std::size_t bytes = inputs_.size() * sizeof(Input);
  for (const auto& input : inputs_) bytes += input.reader ? input.reader->bytes() : 0;
  return bytes;
}

std::optional<RangeReader> NodeByNode::reader_for(const NodeWindow& times) const {
  auto range = reading_.layout().range_for(times);
  if (!range) return std::nullopt;
  return RangeReader{reading_, std::move(*range)};
}

/// A group is as many nodes as are likely to meet the demand, and to fit in memory.
void NodeByNode::open_group(const Demand& demand) {
  const auto last = std::exchange(yield_, {});
  const auto rows = std::min(demand.rows, 2 * last.most_of_a_node + 2);
  const auto likely_needed = demand.rows / (last.rows + 1) + 1;
  const auto fitting = demand.bytes / (rows * reading_.collection.sizes->mean()) + 1;
  add_inputs(std::min(last.nodes * std::min(likely_needed, group_growth) + 1, fitting));
  if (inputs_.size() < 2) return;

  std::vector<RangeReader*> readers;
  for (auto& input : inputs_) {
    if (input.reader) readers.push_back(&*input.reader);
  }
  const BatchSize size{rows, std::min(demand.bytes / inputs_.size(), DocumentSizes::reply_bytes)};
  fetch_many(
      reading_, readers.size(), [&](std::size_t i) { return readers[i]->next_read(size); },
      [&](std::size_t i, Batch batch) {
        // A heavy batch is fetched again when its turn comes.
        if (!is_heavy(batch, size)) readers[i]->accept(std::move(batch));
      });
}

void NodeByNode::add_inputs(std::size_t expected) {
  if (!finder_) {
    const auto group = listed_.first(std::min(expected, listed_.size()));
    for (const auto& times : group) inputs_.push_back({reader_for(times)});
    listed_ = listed_.subspan(group.size());
    return;
  }
  for (auto& entry : finder_->next(expected)) {
    const auto& node = entry.location.node;
    auto reader = node.starts_with(prefix_) ? reader_for({node, window_}) : std::nullopt;
    inputs_.push_back({std::move(reader), std::move(entry)});
  }
}

}  // namespace riffle::store
