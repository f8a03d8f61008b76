#include "riffle/store/row_json.hpp"

#include "riffle/codec/data.hpp"

namespace riffle::store {

void write_row_members(json::Writer& out, const Layout& layout, const Row& row,
                       const Fields& fields) {
  layout.write_key(out.key("key"), *row.document.find(id_field));
  layout.has_nodes() ? out.member("node", row.location.node) : out.member("node", nullptr);
  out.member("time", row.location.time);
  if (const auto field = row.document.find(received_field); field && field->date()) {
    out.member("received", field->date());
  }
  codec::Data{row.document, layout.shape()}.write(out.key("data"), fields);
}

void write_row(json::Writer& out, const Layout& layout, const Row& row, const Fields& fields) {
  out.object([&] { write_row_members(out, layout, row, fields); });
}

}  // namespace riffle::store
