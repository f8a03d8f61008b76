#include "riffle/store/write/stored_report.hpp"

#include <map>

#include <fmt/core.h>

#include "riffle/codec/data.hpp"

namespace riffle::store {
namespace {

bson::Document data_members(bson::View document, const Shape& shape) {
  bson::Builder data;
  for (const auto& member : document) {
    if (!shape.owns(member.key())) data.add(member.key(), member);
  }
  return data.document();
}

/// What `$mergeObjects` would give.
bson::Document overlay(bson::View base, bson::View top) {
  std::map<std::string_view, bson::Element> unplaced;
  for (const auto& member : top) unplaced.emplace(member.key(), member);
  bson::Builder result;
  for (const auto& member : base) {
    const auto newer = unplaced.extract(member.key());
    result.add(member.key(), newer ? newer.mapped() : member);
  }
  for (const auto& member : top) {
    if (unplaced.contains(member.key())) result.add(member.key(), member);
  }
  return result.document();
}

}  // namespace

StoredReport::StoredReport(const Layout& layout, bson::View stored, std::size_t report_bytes)
    : layout_(layout), report_bytes_(report_bytes), document_(stored) {
  if (const auto field = stored.find(received_field)) first_arrival_ = field->date();
}

bool StoredReport::is_same_report(bson::View other) const {
  const auto own = layout_.flatten(document_);
  const auto offered = layout_.flatten(other);
  const auto here = layout_.locate(own);
  const auto there = layout_.locate(offered);
  return here.fits() && here.node == there.node && here.time == there.time &&
         codec::Data{own, layout_.shape()}.canonical() ==
             codec::Data{offered, layout_.shape()}.canonical();
}

void StoredReport::replace(bson::View offered) {
  const auto first_arrival = document_.view().find(received_field);
  document_ = overlay(offered, bson::object(received_field, first_arrival));
  replaced_ = true;
}

bool StoredReport::merge(bson::View offered) {
  const auto fields = data_members(offered, layout_.shape());
  auto result = overlay(document_, fields);
  if (is_same_report(result)) return false;
  if (data_members(result, layout_.shape()).view().bytes().size() > report_bytes_) {
    throw Error{Code::too_large,
                fmt::format("the merged data would pass the limit of {} bytes", report_bytes_),
                "data"}
        .at_limit("report_bytes");
  }
  document_ = std::move(result);
  merged_ = overlay(merged_, fields);
  return true;
}

// `$literal` keeps keys with dots and dollars as they are. MongoDB does the merging, so that
// merges from two servers both take effect.
std::optional<bson::Document> StoredReport::update() const {
  if (!replaced_ && merged_.view().empty()) return std::nullopt;
  const auto content =
      replaced_
          ? bson::object("$literal", document_)
          : bson::object("$mergeObjects", bson::array("$$ROOT", bson::object("$literal", merged_)));
  // A report that was deleted and put again has the same `_id`, but another time of arrival.
  bson::Builder filter;
  filter.add(id_field, document_.view().find(id_field));
  if (first_arrival_) filter.add(received_field, *first_arrival_);
  return bson::object("q", filter.view(), "u", bson::array(bson::object("$replaceWith", content)));
}

}  // namespace riffle::store
