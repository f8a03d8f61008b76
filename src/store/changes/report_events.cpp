#include "riffle/store/changes/report_events.hpp"

#include <algorithm>

#include "riffle/store/catalog/definitions.hpp"
#include "riffle/store/read/row_json.hpp"

namespace riffle::store {
namespace {

std::int32_t events_in_a_batch(std::size_t bytes_each) {
  return static_cast<std::int32_t>(
      std::clamp<std::size_t>(mebibyte / bytes_each, 1, ChangeStream::most_batch_events));
}

}  // namespace

ChangeStream::Request request_for_changes(std::optional<ResumeToken> after,
                                          const Collection& collection) {
  const auto no_deletes = bson::object("operationType", bson::object("$ne", "delete"));
  const auto wanted = bson::object("operationType", 1, "fullDocument", 1);
  return {
      .after = std::move(after),
      .looks_up_updates = true,
      .stages = bson::array(bson::object("$match", no_deletes), bson::object("$project", wanted)),
      .batch_events = events_in_a_batch(collection.sizes->largest())};
}

// A stream that is behind goes by what it has just read, or one huge row would slow it.
std::int32_t events_to_fetch(const ChangeStream& stream, const Collection& collection) {
  return events_in_a_batch(stream.is_batch_full()
                               ? stream.events().bytes().size() / stream.event_count()
                               : collection.sizes->largest());
}

Changes changes_in(Link& link, const ChangeStream& stream, const Collection& collection) {
  const auto& layout = *collection.layout;
  Changes changes{.end = stream.token()};
  bool has_misfits = false;
  for (const auto& item : stream.events()) {
    const auto event = item.members();
    const auto type = event.text("operationType");
    if (type == "drop" || type == "rename" || type == "invalidate") {
      changes.is_dropped = true;
      break;
    }
    // An update has no document if that has been deleted since.
    const auto document = event.members("fullDocument");
    collection.sizes->note(document.bytes().size());
    if (auto location = layout.locate(document); location.fits()) {
      changes.list.push_back({ChangeStream::token_of(event), type == "insert",
                              OwnedRow{bson::Document{document}, std::move(location)}});
    } else {
      has_misfits = true;
    }
  }
  if (has_misfits && !collection.definition) {
    const auto definition = read_definition(link, collection.listing);
    if (definition && definition->shape != layout.shape()) {
      throw Error{Code::unavailable, "the collection has just been defined"};
    }
  }
  return changes;
}

void write_change(json::Writer& out, const Layout& layout, const Change& change,
                  codec::Projection& fields) {
  out.object([&] {
    write_row_members(out, layout, change.report.row(), fields);
    out.member("change", change.is_insert ? "insert" : "update");
  });
}

}  // namespace riffle::store
