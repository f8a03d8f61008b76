#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "riffle/store/storage/collection.hpp"

// The commands with which a collection is asked about many ranges at once. Each range is
// a pipeline of its own in a chain of `$unionWith`, so each has its own seek and its own limit.
namespace riffle::store {

/// The documents of a union are read no further than this, however wrong their sizes were guessed.
inline constexpr std::size_t most_union_bytes = 2 * DocumentSizes::reply_bytes;

/// How many ranges one command can be about. One where MongoDB has no `$unionWith`.
std::size_t ranges_in_command(Link& link);

/// One pipeline that gives the documents of each of a few in turn.
bson::Array union_of(const std::string& collection, std::span<const bson::Array> pipelines);

/// Visits the documents of each of many pipelines in turn, in as few commands as MongoDB allows.
/// The other arguments are those of `Link::aggregate`.
void run_union(Link& link, const std::string& collection, std::span<const bson::Array> pipelines,
               bson::View options, const Link::Visit& visit, DocumentSizes* sizes = nullptr);

/// Likewise for pipelines that seek in the collection's index. It gives the documents flat.
void read_union(Link& link, const Collection& collection, std::span<const bson::Array> pipelines,
                const Link::Visit& visit);

/// In groups that one union can take, as `count_matches` and `delete_matches` need their filters.
template <class Part>
std::vector<std::span<const Part>> split_for_commands(Link& link, std::span<const Part> parts) {
  const auto most = parts.size() > 1 ? ranges_in_command(link) : 1;
  std::vector<std::span<const Part>> commands;
  while (!parts.empty()) {
    commands.push_back(parts.first(std::min(most, parts.size())));
    parts = parts.subspan(commands.back().size());
  }
  return commands;
}

struct DocumentCount {
  std::int64_t rows = 0;
  std::int64_t misfits = 0;

  void operator+=(const DocumentCount& more) {
    rows += more.rows;
    misfits += more.misfits;
  }
};

/// Adds up how many documents each filter selects. Those that fail `form` count as misfits.
DocumentCount count_matches(Link& link, const MongoCollection& collection,
                            std::span<const bson::Document> filters, bson::View form);

/// Deletes what any of the filters selects, and returns how many documents that was.
std::int64_t delete_matches(Link& link, const MongoCollection& collection,
                            std::span<const bson::Document> filters);

}  // namespace riffle::store
