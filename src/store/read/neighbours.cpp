#include "riffle/store/read/neighbours.hpp"

#include <algorithm>

#include "riffle/store/read/fold_rows.hpp"
#include "riffle/store/read/search.hpp"

namespace riffle::store {
namespace {

/// Of nodes times fields. They take 2 MiB.
constexpr std::size_t most_lines = 16'384;

using Side = Neighbours::Side;

Window times_beside(const Aggregate& aggregate, Side side) {
  const auto selected = aggregate.selection.window();
  const auto gap = aggregate.line.max_gap;
  if (selected.empty()) return Window::none();
  return side == Side::before ? Window{selected.from - gap, selected.from}.within({})
                              : Window{selected.to, selected.to + gap}.within({});
}

/// A value that holds does so whatever comes after the end.
bool needs_sample(const Aggregate& aggregate, Side side) {
  const bool slopes = aggregate.line.between == Between::linear;
  return aggregate.needs(Input::rise) ||
         (aggregate.needs(Input::segment) && (slopes || side == Side::before));
}

}  // namespace

Neighbours::Neighbours(Link& link, const Collection& collection, const Aggregate& aggregate,
                       std::span<const std::string> nodes, Side side, MemoryAccount& memory)
    : fields_(aggregate.fields.size()), charge_(memory) {
  const bool wants_sample = needs_sample(aggregate, side);
  const bool wants_occurrence = aggregate.needs(Input::spell) && side == Side::before;
  const auto wanted = (wants_sample ? fields_ : 0) + (wants_occurrence ? fields_ : 0);
  const auto times = times_beside(aggregate, side);
  if (wanted == 0 || times.empty()) return;

  found_.resize(nodes.size() * fields_);
  std::vector<std::size_t> missing(nodes.size(), wanted);
  std::vector<Search> searches;
  for (const auto& node : nodes) searches.push_back({node, times});
  codec::BsonPathMatcher paths{aggregate.fields};
  const auto look_at = [&](std::size_t node, const Row& row) {
    for (const auto& match : codec::Data{row.document, collection.layout->shape()}.match(paths)) {
      auto& found = found_[node * fields_ + match.path];
      if (const auto number = finite_number_in(match.member);
          number && wants_sample && !found.sample) {
        found.sample = {*number, row.location.time};
        --missing[node];
      }
      if (!wants_occurrence || found.occurrence) continue;
      if (auto value = plain_value_in(match.member)) {
        charge_.add(text_bytes_of(*value));
        found.occurrence = {std::move(*value), row.location.time};
        --missing[node];
      }
    }
    return missing[node] > 0;
  };
  search(link, collection, searches, side == Side::before ? Order::desc : Order::asc, look_at);
}

std::size_t Neighbours::most_nodes(const Aggregate& aggregate) {
  return std::max<std::size_t>(most_lines / std::max<std::size_t>(aggregate.fields.size(), 1), 1);
}

void Neighbours::add_to(std::span<Line> lines, std::size_t node) const {
  if (found_.empty()) return;
  for (std::size_t field = 0; field < fields_; ++field) {
    const auto& found = found_[node * fields_ + field];
    if (found.sample) lines[field].add(*found.sample);
    if (found.occurrence) lines[field].add(*found.occurrence);
  }
}

}  // namespace riffle::store
