#include "riffle/store/read/row_sink.hpp"

#include <fmt/core.h>

namespace riffle::store {

void write_row_members(json::Writer& out, const Layout& layout, const Row& row,
                       codec::Projection& fields) {
  using json::Raw;
  layout.write_key(out.key(Raw{R"("key":)"}), row.document);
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

std::unique_ptr<RowSink> make_json_sink(const Fields& fields) {
  auto write = [kept = codec::Projection{fields}](json::Writer& out, const Layout& layout,
                                                  const Row& row) mutable {
    write_row(out, layout, row, kept);
  };
  return std::make_unique<JsonSink<decltype(write)>>(std::move(write), !fields);
}

void check_row_size(std::size_t json_bytes, std::size_t reply_bytes, const Layout& layout,
                    bson::View document) {
  if (json_bytes <= reply_bytes) return;
  throw Error{Code::too_large,
              fmt::format("the row with the key {} is {} bytes of JSON, and a reply may have {}; "
                          "leave its large fields out with fields, or raise max-reply-bytes",
                          cite(layout.key_of(document)), json_bytes, reply_bytes)}
      .at_limit("reply_bytes");
}

}  // namespace riffle::store
