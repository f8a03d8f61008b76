#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cli/import/loader.hpp"
#include "cli/import/row_sorter.hpp"
#include "cli/terminal.hpp"
#include "riffle/codec/json_tree.hpp"
#include "riffle/store/layout/layout.hpp"

namespace riffle::cli {

/// Works out what would become of an import's rows in a new collection of some shape, by the
/// server's own checks and with its default limits, but without a server.
class DryRun {
public:
  DryRun(const Findings& findings, const ShapeHint& shape, OnConflict on_conflict,
         Failures& failures);

  /// Takes the row that `source` is at.
  void add(Source& source);
  /// Once all are added: finds the rows that share a node and a time, and completes the counts.
  void finish();

  const ImportCounts& counts() const { return counts_; }

  /// The type of each field, and the first rows.
  void print(Output& output) const;

private:
  struct Field {
    std::string name;
    /// How many values of each type it has.
    std::map<std::string_view, std::size_t> types;
  };

  /// As it would be stored. Throws what the server would answer if that can't be.
  bson::Document document_of(const ParsedRow& parsed, bson::View data) const;
  void take_note(const ParsedRow& parsed, bson::View data);
  Field* field_named(std::string_view name);
  /// Each takes the rows of one node and time.
  void settle_by_hash(const std::vector<HeldRow>& group);
  void settle_by_merging(const std::vector<HeldRow>& group);
  void count(const HeldRow& row, Status status);
  void fail(std::size_t line, std::string_view cause, std::string_view text);

  std::unique_ptr<store::Layout> layout_;
  OnConflict on_conflict_;
  Failures& failures_;
  json::Tree tree_;
  HeldRow row_;
  RowSorter sorter_;
  ImportCounts counts_;
  std::vector<Field> fields_;
  std::map<std::string, std::size_t, std::less<>> places_;
  std::vector<std::string> first_rows_;
};

}  // namespace riffle::cli
