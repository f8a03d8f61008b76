#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "riffle/codec/column_values.hpp"
#include "riffle/codec/pack/pack.hpp"
#include "riffle/model/filter.hpp"
#include "riffle/model/path_matcher.hpp"

namespace riffle::codec {

/// One byte for each row of a pack: 1 if it is selected, and otherwise 0.
using RowMask = std::vector<std::uint8_t>;

/// Replaces what `column` has by the values of the selected rows, or without a mask of all. It uses
/// up those of `packed`.
void read_column(const Pack& pack, PackColumn& packed, const RowMask* mask, ColumnLists lists,
                 Column& column);

/// Turns packs into blocks of some fields, of the rows that pass a filter. It is for one thread.
class PackScanner {
public:
  /// The filter must outlive it.
  PackScanner(std::span<const std::string> fields, const Filter& where, ColumnLists lists);

  /// Those that must have been fetched: the fields, and then the others that the filter tests.
  const std::vector<std::string>& paths() const { return paths_; }

  /// The block may have no rows, and is valid until the next call.
  const Block& scan(bson::View stored, Window times);

private:
  void narrow(RowMask& mask, const Filter& filter);
  void narrow(RowMask& mask, const Condition& condition);

  const Filter& where_;
  ColumnLists lists_;
  std::vector<std::string> paths_;
  PathIndex index_{paths_};

  Pack pack_;
  /// For each path. Null if the pack lacks it.
  std::vector<const Pack::Entry*> entries_;
  /// The numbers of the fields that it has, in the order of its columns.
  std::vector<std::size_t> fields_present_;
  PackColumn column_;
  RowMask mask_;
  /// For each value of a column, whether it passes.
  RowMask passing_;
  Block block_;
};

}  // namespace riffle::codec
