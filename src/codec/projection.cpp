#include "riffle/codec/projection.hpp"

#include <algorithm>
#include <span>

#include "riffle/codec/to_json.hpp"

namespace riffle::codec {
namespace {

/// Writes the elements that begin at the sorted addresses `kept`, and the objects around them.
void write_kept(json::Writer& out, bson::View document, std::span<const char* const> kept) {
  out.object([&] {
    for (const auto& element : document) {
      if (kept.empty()) return;
      const auto bytes = element.bytes();
      if (kept.front() >= bytes.end()) continue;
      const auto within = std::ranges::lower_bound(kept, bytes.end()) - kept.begin();
      out.key(element.key());
      if (kept.front() == bytes.begin()) {
        write_value(out, element);
      } else {
        write_kept(out, element.members(), kept.first(within));
      }
      kept = kept.subspan(within);
    }
  });
}

void write_all(json::Writer& out, const Data& data) {
  out.object([&] {
    for (const auto& element : data.document) {
      if (!data.shape.owns(element.key())) write_member(out, element);
    }
  });
}

}  // namespace

Projection::Projection(const Fields& fields) {
  if (fields) matcher_.emplace(*fields);
}

void Projection::write(json::Writer& out, const Data& data) {
  if (keeps_all()) {
    write_all(out, data);
    return;
  }
  kept_.clear();
  for (const auto& match : data.match(*matcher_)) kept_.push_back(match.member.bytes().begin());
  std::ranges::sort(kept_);
  write_kept(out, data.document, kept_);
}

}  // namespace riffle::codec
