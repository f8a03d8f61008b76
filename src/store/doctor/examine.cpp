#include "riffle/store/doctor/examine.hpp"

#include "riffle/codec/to_json.hpp"
#include "riffle/store/catalog/definitions.hpp"
#include "riffle/store/catalog/retention.hpp"
#include "riffle/store/doctor/guess_shape.hpp"

namespace riffle::store {
namespace {

constexpr std::size_t ids_per_case = 3;
constexpr std::chrono::minutes tolerated_clock_error{5};

void add_case(Cases& cases, bson::View document) {
  ++cases.count;
  if (cases.ids.size() == ids_per_case) return;
  if (const auto id = document.find(id_field)) {
    json::Writer out{cases.ids.emplace_back()};
    codec::write_value(out, *id);
  }
}

void examine_documents(Link& link, const Listing& listing, const Layout& layout, Instant now,
                       Examination& found) {
  const auto address_only = bson::object("projection", layout.index().pattern());
  link.find(listing.name, {}, address_only, [&](bson::View document) {
    ++found.documents;
    if (const auto location = layout.locate(document); !location.fits()) {
      add_case(found.misfits[location.flaw], document);
    } else if (location.time > now + tolerated_clock_error) {
      add_case(found.future, document);
    }
    return true;
  });
}

void examine_definition(Link& link, const Listing& listing, const Layout& layout,
                        Examination& found) {
  found.index = layout.index().health(link, listing.name);
  const auto actual = current_retention(link, listing.name);
  if (actual.length != Retention::parse(found.definition->retain).length) {
    found.actual_retention = actual.text;
  }
}

void examine_lack_of_definition(Link& link, const Listing& listing, const Layout& layout,
                                Examination& found) {
  const auto documents = sample(link, listing.name);
  found.needs_definition = !documents.empty() && layout.count_fitting(documents) == 0;
  if (found.needs_definition && listing.is_ordinary()) found.suggestion = guess_shape(documents);
}

}  // namespace

Examination examine(Link& link, const Listing& listing, Instant now) {
  check_uncollated(listing);
  Examination found{.definition = read_definition(link, listing),
                    .shard_key = find_shard_key(link, listing.name)};
  const auto layout = make_layout(found.shape());
  if (found.definition) {
    examine_definition(link, listing, *layout, found);
  } else {
    examine_lack_of_definition(link, listing, *layout, found);
  }
  examine_documents(link, listing, *layout, now, found);
  return found;
}

}  // namespace riffle::store
