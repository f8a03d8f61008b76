#pragma once

#include <functional>
#include <memory>
#include <string>

#include "riffle/base/limits.hpp"
#include "riffle/codec/data.hpp"
#include "riffle/codec/json_writer.hpp"
#include "riffle/store/read/row.hpp"

namespace riffle::store {

/// Turns the rows of a reply into one format, in two steps. Each row first becomes a record. The
/// reader holds the records, and may reorder them or leave some out. `finish` then makes the text
/// of those that remain. A sink is for one thread.
class RowSink {
public:
  virtual ~RowSink() = default;

  /// Appends the row's record, and returns the row's size as JSON. Pages end by that size, so that
  /// a page has the same rows in every format.
  virtual std::size_t add(std::string& records, const Layout& layout, const Row& row) = 0;

  /// Whether it needs only the `json` of a row that has that.
  virtual bool takes_json() const { return false; }

  /// Throws `too_large` if no reply could hold the text.
  virtual std::string finish(std::string records, const Limits& limits) = 0;
};

/// Makes a sink that keeps these fields. Any thread may call it.
using RowFormat = std::function<std::unique_ptr<RowSink>(const Fields&)>;

/// JSON values with commas between, each written by `write(json::Writer&, layout, row)`.
template <class Write>
class JsonSink final : public RowSink {
public:
  /// With `takes_json`, `write` must give what the `json` of a row has.
  explicit JsonSink(Write write, bool takes_json = false)
      : write_(std::move(write)), takes_json_(takes_json) {}

  bool takes_json() const override { return takes_json_; }

  std::size_t add(std::string& records, const Layout& layout, const Row& row) override {
    const auto start = records.size();
    if (row.json.empty()) {
      json::Writer out{records};
      write_(out, layout, row);
    } else {
      records += row.json;
    }
    records += ',';
    return records.size() - 1 - start;
  }

  std::string finish(std::string records, const Limits& /*limits*/) override {
    if (!records.empty()) records.pop_back();
    return records;
  }

private:
  Write write_;
  bool takes_json_;
};

/// For rows as the line protocol has them.
std::unique_ptr<RowSink> make_json_sink(const Fields& fields);

/// Writes the members of a row's object, without the braces.
void write_row_members(json::Writer& out, const Layout& layout, const Row& row,
                       codec::Projection& fields);

/// `codec::RowPrinter` must give the same.
void write_row(json::Writer& out, const Layout& layout, const Row& row, codec::Projection& fields);

/// Throws `too_large`, naming the row's key, if no reply can hold its `json_bytes`.
void check_row_size(std::size_t json_bytes, std::size_t reply_bytes, const Layout& layout,
                    bson::View document);

}  // namespace riffle::store
