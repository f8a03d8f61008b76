#include "riffle/store/aggregate/block_builder.hpp"

#include <algorithm>
#include <bit>

#include "riffle/base/limits.hpp"

namespace riffle::store {
namespace {

// A block is small enough to stay in the processor's cache, unless it has very many fields.
constexpr std::size_t most_rows_of_block = 256;
constexpr std::size_t most_values_of_block = 65'536;
constexpr std::size_t most_text_bytes_of_block = 64 * kibibyte;

}  // namespace

BlockBuilder::BlockBuilder(const Aggregate& aggregate, const Shape& shape, bool needs_occurrences,
                           SampleSink& sink, std::size_t& rows_given)
    : shape_(shape),
      sink_(sink),
      rows_given_(rows_given),
      fields_(aggregate.fields),
      lists_{aggregate.needs_texts(), needs_occurrences},
      most_rows_(std::min(std::bit_floor(most_values_of_block / (aggregate.fields.size() + 1)),
                          most_rows_of_block)) {
  block_.columns.resize(aggregate.fields.size());
}

[[gnu::flatten]] void BlockBuilder::add(const Row& row) {
  for (const auto& match : codec::Data{row.document, shape_}.match(fields_))
    add_value(block_.columns[match.path], match.member, row.location.time);
  end_row(row.location.time);
}

void BlockBuilder::end_row(Instant time) {
  block_.times.push_back(time);
  if (block_.times.size() >= most_rows_ || text_bytes_ > most_text_bytes_of_block) flush();
}

void BlockBuilder::flush() {
  if (block_.times.empty()) return;
  sink_.add(block_);
  rows_given_ += block_.times.size();
  block_.times.clear();
  for (auto& column : block_.columns) column.clear();
  text_bytes_ = 0;
}

}  // namespace riffle::store
