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

Neighbours::Neighbours(const Aggregate& aggregate, std::span<const std::string> nodes, Side side,
                       MemoryAccount& memory)
    : fields_(aggregate.fields),
      nodes_(nodes),
      side_(side),
      wants_sample_(needs_sample(aggregate, side)),
      wants_occurrence_(aggregate.needs(Input::spell) && side == Side::before),
      times_(wants_sample_ || wants_occurrence_ ? times_beside(aggregate, side) : Window::none()),
      found_(times_.empty() ? 0 : nodes.size() * fields_.size()),
      charge_(memory) {}

std::size_t Neighbours::search_rows(Link& link, const Collection& collection, Window among) {
  if (found_.empty()) return 0;
  const auto wanted =
      (wants_sample_ ? fields_.size() : 0) + (wants_occurrence_ ? fields_.size() : 0);
  std::vector<std::size_t> missing(nodes_.size(), wanted);
  std::vector<NodeWindow> searches;
  for (const auto& node : nodes_) searches.push_back({node, times_.within(among)});
  std::size_t rows_read = 0;
  codec::BsonPathMatcher paths{fields_};
  const auto look_at = [&](std::size_t node, const Row& row) {
    ++rows_read;
    for (const auto& match : codec::Data{row.document, collection.layout->shape()}.match(paths)) {
      auto& found = found_[node * fields_.size() + match.path];
      if (const auto number = match.member.finite_number();
          number && wants_sample_ && !found.sample) {
        found.sample = {*number, row.location.time};
        --missing[node];
      }
      if (!wants_occurrence_ || found.occurrence) continue;
      if (auto value = plain_value_in(match.member)) {
        charge_.add(text_bytes_of(*value));
        found.occurrence = {std::move(*value), row.location.time};
        --missing[node];
      }
    }
    return missing[node] > 0;
  };
  search(link, collection, searches, side_ == Side::before ? Order::desc : Order::asc, look_at);
  return rows_read;
}

bool Neighbours::is_nearer(Instant time, const std::optional<Sample>& known) const {
  return !known || (side_ == Side::before ? time >= known->time : time < known->time);
}

bool Neighbours::could_gain_from(std::size_t node, Window times) const {
  if (!wants_sample_) return false;
  const auto nearest = side_ == Side::before ? times.to - Duration{1} : times.from;
  return std::ranges::any_of(
      std::span{found_}.subspan(node * fields_.size(), fields_.size()),
      [&](const OfField& found) { return is_nearer(nearest, found.sample); });
}

void Neighbours::offer(std::size_t node, std::size_t field, const Sample& sample) {
  auto& known = found_[node * fields_.size() + field].sample;
  if (is_nearer(sample.time, known)) known = sample;
}

std::size_t Neighbours::most_nodes(const Aggregate& aggregate) {
  return std::max<std::size_t>(most_lines / std::max<std::size_t>(aggregate.fields.size(), 1), 1);
}

void Neighbours::add_to(std::span<Line> lines, std::size_t node) const {
  if (found_.empty()) return;
  for (std::size_t field = 0; field < fields_.size(); ++field) {
    const auto& found = found_[node * fields_.size() + field];
    if (found.sample) lines[field].add(*found.sample);
    if (found.occurrence) lines[field].add(*found.occurrence);
  }
}

}  // namespace riffle::store
