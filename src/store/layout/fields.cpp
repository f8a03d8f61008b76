#include "riffle/store/layout/fields.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <ranges>
#include <stdexcept>

#include <fmt/compile.h>
#include <fmt/core.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "riffle/base/error.hpp"
#include "riffle/model/key.hpp"
#include "riffle/model/report.hpp"

namespace riffle::store {
namespace {

std::optional<std::string> integer_text(const bson::Element& element) {
  const auto number = element.is(BSON_TYPE_DECIMAL128) ? std::nullopt : element.number();
  if (!number || std::trunc(number->value()) != number->value() || number->value() < -0x1p63L ||
      number->value() >= 0x1p63L) {
    return std::nullopt;
  }
  return std::to_string(number->integer());
}

// An id is an ObjectId or a UUID. Its text sorts as its bytes do.

std::optional<std::string> bytes_of_id(NodeType type, std::string_view text) {
  if (type == NodeType::uuid) return from_uuid_text(text);
  return text.size() == 2 * object_id_bytes ? from_hex(text) : std::nullopt;
}

void add_id(bson::Builder& document, const Shape& shape, std::string_view bytes) {
  if (shape.node_type == NodeType::uuid) {
    document.add(*shape.node_field, bson::Binary{BSON_SUBTYPE_UUID, bytes});
  } else {
    document.add(*shape.node_field, bson::ObjectId{bytes});
  }
}

/// The lowest or the highest id that begins with `prefix`, as `filler` is zeros or ones.
std::optional<std::string> padded_id(NodeType type, std::string_view prefix, char filler) {
  auto text = type == NodeType::uuid ? to_uuid_text(std::string(uuid_bytes, filler))
                                     : to_hex(std::string(object_id_bytes, filler));
  return bytes_of_id(type, text.replace(0, prefix.size(), prefix));
}

/// Adds the value that follows an id in BSON's order.
void add_following(bson::Builder& document, const Shape& shape, std::string bytes) {
  for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte) {
    *byte = static_cast<char>(static_cast<unsigned char>(*byte) + 1);
    if (*byte == 0) continue;
    add_id(document, shape, bytes);
    return;
  }
  if (shape.node_type == NodeType::uuid) {
    document.add(*shape.node_field, bson::Binary{BSON_SUBTYPE_MD5, bytes});
  } else {
    document.add(*shape.node_field, false);
  }
}

double as_seconds(std::int64_t milliseconds) { return static_cast<double>(milliseconds) / 1000; }

/// Rounds down so as to agree exactly with bounds made by as_seconds.
std::int64_t whole_milliseconds(double seconds) {
  const auto nearest = std::llround(seconds * 1000);
  return as_seconds(nearest) > seconds ? nearest - 1 : nearest;
}

std::optional<Instant> any_time_in(const bson::Element& value, const Shape& shape) {
  if (shape.time_type == TimeType::date) return value.date();
  if (shape.time_type == TimeType::iso) return shape.time_form->read(value.text().value_or(""));
  const auto number = value.number();
  const auto count = number ? static_cast<double>(number->value()) : -1;
  if (std::isnan(count) || count < 0 || count > 1e14) return std::nullopt;
  return Instant{Duration{shape.time_type == TimeType::s ? whole_milliseconds(count)
                                                         : static_cast<std::int64_t>(count)}};
}

std::uint64_t hash_of_report(std::string_view node, Instant time, const codec::Data& data) {
  fmt::memory_buffer input;
  fmt::format_to(fmt::appender{input}, FMT_COMPILE("{}\n{}\n{}"), node, epoch_milliseconds(time),
                 data.canonical().view().bytes());
  // Looking the algorithm up takes a lock, and longer than hashing a report does.
  static const auto* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (EVP_Digest(input.data(), input.size(), digest.data(), nullptr, sha256, nullptr) == 0) {
    throw std::runtime_error{"OpenSSL could not compute SHA-256"};
  }
  return std::accumulate(digest.begin(), digest.begin() + 8, std::uint64_t{0},
                         [](std::uint64_t high, auto byte) { return high << 8 | byte; });
}

}  // namespace

bool NodeField::add(bson::Builder& document, std::string_view node) const {
  if (shape_.node_type == NodeType::string) {
    document.add(path(), node);
  } else if (shape_.node_type == NodeType::integer) {
    const auto integer = to_number<std::int64_t>(node);
    if (!integer || std::to_string(*integer) != node) return false;
    document.add_compact(path(), *integer);
  } else {
    const auto bytes = bytes_of_id(*shape_.node_type, node);
    if (!bytes) return false;
    add_id(document, shape_, *bytes);
  }
  return true;
}

void NodeField::add_required(bson::Builder& document, std::string_view node) const {
  if (add(document, node)) return;
  throw bad_field("node", fmt::format("must be {} in this collection, not {}",
                                      describe(*shape_.node_type), cite(node)));
}

std::optional<std::string> NodeField::read(const bson::Element& value) const {
  switch (*shape_.node_type) {
    case NodeType::string:
      if (const auto text = value.text(); text && is_node(*text)) return std::string{*text};
      break;
    case NodeType::integer: return integer_text(value);
    case NodeType::object_id:
      if (const auto bytes = value.object_id()) return to_hex(*bytes);
      break;
    case NodeType::uuid:
      if (const auto bytes = value.uuid()) return to_uuid_text(*bytes);
      break;
  }
  return std::nullopt;
}

std::optional<std::string> NodeField::in(bson::View flat_document) const {
  const auto value = flat_document.find(path());
  return value ? read(*value) : std::nullopt;
}

// In BSON's order, strings come just after numbers, and objects just after strings.
std::pair<bson::Document, bson::Document> NodeField::bounds_of(std::string_view prefix) const {
  if (shape_.node_type == NodeType::integer) {
    return {bson::object(path(), std::numeric_limits<std::int64_t>::min()),
            bson::object(path(), "")};
  }
  if (shape_.node_type == NodeType::string) return bounds_of_text(path(), prefix);

  bson::Builder low;
  const auto lowest = padded_id(*shape_.node_type, prefix, '\x00');
  add_id(low, shape_, lowest.value_or(*padded_id(*shape_.node_type, "", '\x00')));
  if (!lowest) return {low.document(), low.document()};
  bson::Builder high;
  add_following(high, shape_, *padded_id(*shape_.node_type, prefix, '\xFF'));
  return {low.document(), high.document()};
}

bson::Array NodeField::values_of(std::span<const std::string> nodes) const {
  bson::Builder values;
  for (const auto& node : nodes) {
    bson::Builder holder;
    if (add(holder, node)) values.push(*holder.view().begin());
  }
  return values.array();
}

bson::Document NodeField::filter_of(std::span<const std::string> nodes) const {
  const auto is_listed = bson::object(path(), bson::object("$in", values_of(nodes)));
  return bson::object("$and", bson::array(is_listed, scalar_filter(path(), true)));
}

std::pair<bson::Document, bson::Document> bounds_of_text(std::string_view field,
                                                         std::string_view prefix) {
  // No UTF-8 text has the byte FF.
  return {bson::object(field, prefix), prefix.empty()
                                           ? bson::object(field, bson::View{})
                                           : bson::object(field, std::string{prefix} + '\xFF')};
}

bson::Document scalar_filter(const std::string& path, bool no_decimal) {
  const auto is_not = [](const bson::Array& types) {
    return bson::object("$not", bson::object("$type", types));
  };
  bson::Builder filter;
  for (auto dot = path.find('.'); dot != std::string::npos; dot = path.find('.', dot + 1)) {
    filter.add(path.substr(0, dot), is_not(bson::array("array")));
  }
  filter.add(path, is_not(no_decimal ? bson::array("array", "decimal") : bson::array("array")));
  return filter.document();
}

std::string_view describe(NodeType type) {
  constexpr Names<NodeType, 4> descriptions{{"printable text of 1 to 200 bytes", "an integer",
                                             "an ObjectId (24 hex digits)",
                                             "a UUID (36 characters)"}};
  return descriptions[type];
}

void TimeField::add(bson::Builder& document, Instant time) const {
  const auto milliseconds = epoch_milliseconds(time);
  if (shape_.time_type == TimeType::date) {
    document.add(path(), time);
  } else if (shape_.time_type == TimeType::iso) {
    document.add(path(), shape_.time_form->write(time + shape_.tick() - Duration{1}));
  } else if (shape_.time_type == TimeType::ms) {
    document.add(path(), milliseconds);
  } else if (milliseconds % 1000 == 0) {
    document.add(path(), milliseconds / 1000);
  } else {
    document.add(path(), as_seconds(milliseconds));
  }
}

std::optional<Instant> TimeField::read(const bson::Element& value) const {
  const auto time = any_time_in(value, shape_);
  return time && is_report_time(*time) ? time : std::nullopt;
}

std::optional<Instant> TimeField::time_before(const bson::Element& value) const {
  const auto text = value.text();
  if (!text || !shape_.time_form) return std::nullopt;
  const auto tick = shape_.tick();
  const auto ticks = std::views::iota(std::int64_t{0}, (end_of_time - first_time) / tick + 1);
  const auto after = std::ranges::partition_point(ticks, [&](std::int64_t count) {
    return shape_.time_form->write(Instant{count * tick}) <= *text;
  });
  if (after == ticks.begin() || after == ticks.end()) return std::nullopt;
  return Instant{(*after - 1) * tick};
}

bson::Document TimeField::form_filter() const {
  if (shape_.time_type != TimeType::iso) return {};
  return bson::object(path(), bson::object("$regex", shape_.time_form->pattern()));
}

std::string TimeField::describe() const {
  std::string kind = "a date";
  if (shape_.time_type == TimeType::iso) {
    kind = "text in the form " + shape_.time_form->example();
  } else if (shape_.time_type != TimeType::date) {
    kind = fmt::format("a number of {}", *time_type_names[shape_.time_type]);
  }
  return kind + " from 1970 to 2106";
}

std::string derived_id(std::string_view node, Instant time, const codec::Data& data,
                       unsigned attempt) {
  return object_id_at(time, hash_of_report(node, time, data) + attempt);
}

std::string id_for(const Report& report, const Shape& shape, bson::View data, unsigned attempt) {
  const auto time = report.time - report.time.time_since_epoch() % shape.tick();
  const auto node = shape.spelling_of(report.node);
  if (!report.arrival_id) return derived_id(node, time, {data, shape}, attempt);
  auto arrival = *report.arrival_id;
  // The numbers just above a taken one are likely to be taken too, so this leaps away from them.
  if (attempt > 0) {
    arrival.number +=
        static_cast<std::uint32_t>(hash_of_report(node, time, {data, shape})) + attempt;
  }
  // Without a time field, the id's second is the report's time. With one, the second of arrival
  // keeps the order within a tick that is longer.
  return object_id_at(shape.time_field ? arrival.time : time, arrival.tail());
}

}  // namespace riffle::store
