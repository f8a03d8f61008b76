#include "riffle/codec/pack/pack.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "codec/pack/format.hpp"
#include "riffle/base/text.hpp"
#include "riffle/model/selection.hpp"
#include "riffle/model/vectorised.hpp"

namespace riffle::codec {
namespace {

std::uint32_t read_checksum(SequenceReader& in) {
  std::uint32_t checksum = 0;
  std::memcpy(&checksum, in.bytes(sizeof checksum).begin(), sizeof checksum);
  return checksum;
}

std::string_view checked(std::string_view bytes, std::uint32_t checksum) {
  require_intact(!bytes.empty() && pack_format::checksum_of(bytes) == checksum);
  return bytes;
}

/// In order, within the range of times, and never a day apart.
bool are_plausible(std::span<const Instant> times) {
  std::uint64_t steps = 0;
  for (std::size_t i = 1; i < times.size(); ++i) {
    steps |= static_cast<std::uint64_t>(times[i].time_since_epoch().count()) -
             times[i - 1].time_since_epoch().count();
  }
  return steps <= UINT32_MAX && Window{}.contains(times.front()) && Window{}.contains(times.back());
}

}  // namespace

std::string member_for_path(std::string_view kind, std::string_view path) {
  auto name = std::string{kind} + ':';
  for (const unsigned char byte : path) {
    if (byte < ' ' || byte > '~' || byte == '.' || byte == '$' || byte == '%') {
      name += fmt::format("%{:02x}", byte);
    } else {
      name += static_cast<char>(byte);
    }
  }
  return name;
}

std::optional<std::string> path_of_member(std::string_view kind, std::string_view name) {
  if (!name.starts_with(kind) || !name.substr(kind.size()).starts_with(':')) return std::nullopt;
  name.remove_prefix(kind.size() + 1);
  std::string path;
  for (auto escape = name.find('%'); escape != std::string_view::npos; escape = name.find('%')) {
    path.append(name.substr(0, escape)).append(from_hex(name.substr(escape + 1, 2)).value_or(""));
    name.remove_prefix(std::min(escape + 3, name.size()));
  }
  return path.append(name);
}

void Pack::open(bson::View stored) {
  stored_ = stored;
  next_member_ = stored.begin();
  const auto head = stored.binary(head_member);
  require_intact(head.size() > sizeof checksum_);
  SequenceReader end{head.substr(head.size() - sizeof checksum_)};
  checksum_ = read_checksum(end);
  SequenceReader in{checked(head.substr(0, head.size() - sizeof checksum_), checksum_)};
  require_intact(in.count() == version);
  in.times(in.count_up_to(most_rows), times_);
  require_intact(!times_.empty() && vectorised<are_plausible>(times_));
  entries_.clear();
  for (auto left = in.count(); left > 0; --left)
    entries_.push_back({in.count() != 0, in.text(), in.text(), read_checksum(in)});
  checksum_of_outlines_ = read_checksum(in);
}

std::string_view Pack::bytes_of(const Entry& entry) const {
  const auto name = pack_format::member_of_column(entry.is_own, entry.path);
  auto& next = next_member_;
  while (next != bson::View::end() && (*next).key() != name) ++next;
  return checked(next == bson::View::end() ? stored_.binary(name) : (*next).binary().value_or(""),
                 entry.checksum);
}

std::string_view Pack::outlines() const {
  return checked(stored_.binary(pack_format::outlines_member), checksum_of_outlines_);
}

void Pack::project(bson::Builder& projection, std::span<const std::string> paths) {
  projection.add(head_member, 1);
  for (const auto& path : paths) projection.add(pack_format::member_of_column(false, path), 1);
}

}  // namespace riffle::codec
