#include "riffle/store/read/row_json.hpp"

namespace riffle::store {

void write_row_members(json::Writer& out, const Layout& layout, const Row& row,
                       codec::Projection& fields) {
  using json::Raw;
  layout.write_key(out.key(Raw{R"("key":)"}), *row.document.find(id_field));
  out.key(Raw{R"("node":)"});
  if (layout.has_nodes()) {
    out.value(row.location.node);
  } else {
    out.value(nullptr);
  }
  out.key(Raw{R"("time":)"}).value(row.location.time);
  if (const auto field = row.document.find(received_field); field && field->date()) {
    out.key(Raw{R"("received":)"}).value(field->date());
  }
  fields.write(out.key(Raw{R"("data":)"}), {row.document, layout.shape()});
}

void write_row(json::Writer& out, const Layout& layout, const Row& row, codec::Projection& fields) {
  out.object([&] { write_row_members(out, layout, row, fields); });
}

}  // namespace riffle::store
