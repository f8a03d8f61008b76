#include "store/changes/stream_pipeline.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include <fmt/core.h>

namespace riffle::store {
namespace {

/// Whether its events are to have the document as it was before the change.
bool has_own_images(const Followed& followed) {
  const auto& collection = *followed.collection;
  return followed.detail.images && collection.listing.has_pre_images &&
         !collection.layout->locates_by_id();
}

bson::Document stream_options(std::span<const Followed> followed, const ResumeToken& start) {
  bool looks_up = false;
  bool has_images = false;
  for (const auto& each : followed) {
    looks_up |=
        each.detail.reports || !(each.collection->layout->locates_by_id() || has_own_images(each));
    has_images |= has_own_images(each);
  }
  bson::Builder options;
  if (start.is_only_a_time()) {
    options.add("startAtOperationTime", bson::Timestamp{start.cluster_time()});
  } else if (!start.empty()) {
    options.add("resumeAfter", start.to_bson());
  }
  // A stream has either lookups or post-images. A lookup may find a later state of the document,
  // which does no harm, since its places in between are in the pre-images of later events.
  if (looks_up || has_images)
    options.add("fullDocument", looks_up ? "updateLookup" : "whenAvailable");
  if (has_images) options.add(pre_image_field, "whenAvailable");
  return options.document();
}

bson::Array names_where(std::span<const Followed> followed, auto detail, bool is_wanted = true) {
  bson::Builder names;
  for (const auto& each : followed) {
    if (std::invoke(detail, each.detail) == is_wanted) names.push(each.collection->name());
  }
  return names.array();
}

bson::Document event_filter(std::span<const Followed> followed,
                            std::span<const std::string> left_out) {
  using bson::object;
  bson::Builder any;
  // A rename may give the name of a followed collection to any other.
  any.push(object("operationType", "rename"));
  if (followed.size() > most_names_in_filter) {
    bson::Builder names;
    for (const auto& name : left_out) names.push(name);
    any.push(object("ns.coll", object("$nin", names.array())));
  } else {
    any.push(object("ns.coll", object("$in", names_where(followed, &StreamDetail::deletes))));
    any.push(object("ns.coll", object("$in", names_where(followed, &StreamDetail::deletes, false)),
                    "operationType", object("$ne", "delete")));
  }
  return object("$or", any.array());
}

bson::Document filter_without_moves() {
  using bson::object;
  constexpr std::size_t uuid_bytes = 16;
  auto low = std::string{bytes_of(SessionMark::move)};
  auto high = low;
  low.resize(uuid_bytes, '\x00');
  high.resize(uuid_bytes, '\xFF');
  return object("lsid.id", object("$not", object("$gte", bson::Binary{BSON_SUBTYPE_UUID, low},
                                                 "$lte", bson::Binary{BSON_SUBTYPE_UUID, high})));
}

bson::Document event_projection(std::span<const Followed> followed) {
  using bson::array;
  using bson::object;
  // MongoDB leaves one field out sooner than it picks several.
  const auto needs_only_documents = [](const Followed& each) {
    return each.detail.has_documents() && !has_own_images(each);
  };
  if (std::ranges::all_of(followed, needs_only_documents)) return object("updateDescription", 0);
  std::set<std::string> paths;
  for (const auto& each : followed) {
    const auto& layout = *each.collection->layout;
    if (layout.locates_by_id()) continue;
    for (const auto& field : layout.index().fields()) paths.insert(field);
  }
  bson::Builder wanted;
  add_pairs(wanted, "operationType", 1, "documentKey", 1, "ns.coll", 1, "to.coll", 1, "lsid.id", 1);
  for (const auto& path : paths) {
    // MongoDB refuses a path beside one that contains it.
    const auto contains = [&path](const std::string& other) {
      return path.starts_with(other + '.');
    };
    if (std::ranges::any_of(paths, contains)) continue;
    for (const auto image : {pre_image_field, post_image_field})
      wanted.add(fmt::format("{}.{}", image, path), 1);
  }
  if (const auto whole = names_where(followed, &StreamDetail::has_documents);
      !whole.items.view().empty()) {
    const auto is_wanted = object("$in", array("$ns.coll", object("$literal", whole)));
    wanted.add(report_field, object("$cond", array(is_wanted, "$fullDocument", "$$REMOVE")));
  }
  return wanted.document();
}

}  // namespace

ResumeToken start_of_stream(std::span<const Followed> followed) {
  ResumeToken start;
  for (const auto& each : followed) {
    if (start.empty() || (!each.position.empty() && each.position < start)) start = each.position;
  }
  return followed.size() == 1 ? start : ResumeToken::before(start.cluster_time());
}

bson::Array stream_pipeline(std::span<const Followed> followed,
                            std::span<const std::string> left_out, const ResumeToken& start) {
  bson::Builder stages;
  stages.push(bson::object("$changeStream", stream_options(followed, start)));
  if (std::ranges::any_of(followed, [](auto& each) { return each.detail.filters_moves; }))
    stages.push(bson::object("$match", filter_without_moves()));
  // A filter costs MongoDB a fifth more for each event, and this one would pass them all.
  if (followed.size() > 1 || !followed.front().detail.deletes)
    stages.push(bson::object("$match", event_filter(followed, left_out)));
  stages.push(bson::object("$project", event_projection(followed)));
  return stages.array();
}

}  // namespace riffle::store
