#include "riffle/store/summary/maintain/changed_places.hpp"

#include <utility>

namespace riffle::store {
namespace {

constexpr std::int32_t places_in_batch = 10'000;
constexpr Duration wait_for_places{10};
constexpr std::string_view image_before = "fullDocumentBeforeChange";
constexpr std::string_view image_after = "fullDocument";

ChangeStream::Request request_for_places(const Layout& layout,
                                         const std::optional<ResumeToken>& after) {
  bson::Builder wanted;
  wanted.add("operationType", 1);
  if (layout.locates_by_id()) {
    wanted.add("documentKey", 1);
  } else {
    for (const auto& field : layout.index().fields()) {
      for (const auto image : {image_before, image_after})
        wanted.add(std::string{image} + '.' + field, 1);
    }
  }
  return {.after = after,
          .has_images = !layout.locates_by_id(),
          .stages = bson::array(bson::object("$project", wanted.view())),
          .batch_events = places_in_batch};
}

}  // namespace

ChangedPlaces::ChangedPlaces(Link& link, const Collection& collection,
                             const std::optional<ResumeToken>& after)
    : layout_(*collection.layout), stream_(link, collection, request_for_places(layout_, after)) {
  if (after && stream_.is_in_future(*after)) {
    throw Error{Code::history_lost, "their checkpoint is from another MongoDB"};
  }
}

void ChangedPlaces::read(const Visit& visit) {
  if (!std::exchange(is_first_batch_, false)) stream_.fetch(wait_for_places, places_in_batch);
  for (const auto& event : stream_.events()) visit_event(event.members(), visit);
}

void ChangedPlaces::visit_event(bson::View event, const Visit& visit) const {
  const auto kind = ChangeStream::kind_of(event);
  if (!kind) throw Error{Code::history_lost, "the collection was dropped or renamed"};
  const auto visit_place = [&](std::string_view field) {
    const auto document = event.members(field);
    if (document.empty())
      throw Error{Code::history_lost, "MongoDB lacks the pre-image of a change"};
    const auto location = layout_.locate(layout_.flatten(document));
    if (location.has_place()) visit(location, *kind);
  };
  if (layout_.locates_by_id()) {
    visit_place("documentKey");
    return;
  }
  if (kind != Change::Kind::insert) visit_place(image_before);
  if (kind != Change::Kind::erase) visit_place(image_after);
}

}  // namespace riffle::store
