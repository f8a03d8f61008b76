#pragma once

#include <string>
#include <vector>

#include "riffle/store/changes/change_stream.hpp"

// Which nodes' latest reports may have changed. The stream carries no data, only addresses.
namespace riffle::store {

struct Touches {
  std::vector<std::string> nodes;
  /// The keys of documents that were changed or deleted, and whose earlier node is not known.
  std::vector<std::string> keys;
};

ChangeStream::Request request_for_touches(const Layout& layout);

/// Those in the stream's batch. Throws `no_collection` if the collection is gone.
Touches touches_in(const ChangeStream& stream, const Layout& layout);

}  // namespace riffle::store
