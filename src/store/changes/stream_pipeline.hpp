#pragma once

#include <span>
#include <string>
#include <string_view>

#include "riffle/store/changes/change_reader.hpp"

// What MongoDB is asked for, so that one stream carries no more of each collection than it needs.
namespace riffle::store {

// The fields of an event that have documents. The report is there only for a collection that asks
// for it. If all do, the post-image may stand in its place. Otherwise the images have only the
// fields that say where a report is.
inline constexpr std::string_view pre_image_field = "fullDocumentBeforeChange";
inline constexpr std::string_view post_image_field = "fullDocument";
inline constexpr std::string_view report_field = "report";

/// The latest place that none of them has to begin before. Empty for the present.
ResumeToken start_of_stream(std::span<const Followed> followed);

/// MongoDB tests each write to the database against every name in the stream's filter, so a filter
/// has at most so many.
inline constexpr std::size_t most_names_in_filter = 16;

/// If too many collections are followed to name them, the stream has the events of all but those
/// that are `left_out`.
bson::Array stream_pipeline(std::span<const Followed> followed,
                            std::span<const std::string> left_out, const ResumeToken& start);

}  // namespace riffle::store
