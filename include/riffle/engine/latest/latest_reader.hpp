#pragma once

#include <functional>
#include <span>

#include "riffle/engine/latest/latest_rows.hpp"
#include "riffle/store/read/search.hpp"

namespace riffle::engine {

/// Reads the latest rows of many nodes from MongoDB, within one job.
class LatestReader {
public:
  using NodeList = std::span<const NodeWindow>;
  /// A row's place is that of its node in the list. Rows come in any order.
  using TakeRow = std::function<void(LatestRow)>;

  LatestReader(store::Link& link, const store::Collection& collection, const LatestQuery& query);

  void read(NodeList nodes, const TakeRow& take);

  /// As `read` without a merge, and also gives `keep` each node's newest report, whatever `where`
  /// is.
  void read_newest(NodeList nodes, const TakeRow& take,
                   const std::function<void(std::size_t, store::Newest)>& keep);

private:
  using TakeReport = std::function<void(std::size_t, const store::Row&)>;

  std::vector<NodeWindow> searches_of(NodeList nodes) const;
  void find_passing(std::span<const NodeWindow> searches, const TakeReport& take);
  void read_merged(NodeList nodes, std::size_t first_place, const TakeRow& take);
  TakeReport making_rows(const TakeRow& take);

  store::Link& link_;
  const store::Collection& collection_;
  const store::Layout& layout_;
  const LatestQuery& query_;
  LatestRowMaker maker_;
  /// What a merge must find. Absent for everything.
  Fields merged_paths_;
};

}  // namespace riffle::engine
