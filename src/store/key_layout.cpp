#include <algorithm>

#include <fmt/compile.h>

#include "riffle/store/layout.hpp"

namespace riffle::store {
namespace {

constexpr std::string_view escaped_dot = "%2E";

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string out;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    out.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  out += text;
  return out;
}

/// `_id` is the node, a dot, and the time in a fixed number of digits.
class KeyLayout : public Layout {
public:
  explicit KeyLayout(const Shape& shape)
      : Layout(shape, {{std::string{id_field}}}),
        width_(shape.precision == Precision::s ? 10 : 13),
        tick_(shape.precision == Precision::s ? 1000 : 1) {}

  Location locate(bson::View document) const override {
    const auto id = document.text(id_field);
    const auto dot = id.find('.');
    if (dot == std::string_view::npos) return {.flaw = Flaw::id_shape};
    const auto suffix = id.substr(dot + 1);
    const auto ticks = suffix.size() == width_ ? to_number<std::uint64_t>(suffix) : std::nullopt;
    Location location{
        replace_all(id.substr(0, dot), escaped_dot, "."),
        ticks ? Instant{static_cast<std::int64_t>(*ticks) * tick_} : time_up_to(suffix),
        ticks ? Flaw::none : flaw_in(suffix)};
    if (location.fits() && !is_node(location.node)) location.flaw = Flaw::node;
    if (location.fits() && !is_report_time(location.time)) location.flaw = Flaw::time;
    return location;
  }

  KeyRange range_of_nodes(std::string_view prefix) const override {
    return Layout::range_of_nodes(replace_all(prefix, ".", escaped_dot));
  }

  bson::Document fit_filter() const override {
    const auto pattern = fmt::format(R"(\A[^.]+\.[0-9]{{{}}}\z)", width_);
    return bson::object(id_field, bson::object("$regex", pattern));
  }

  void add_address(bson::Builder& document, const Report& report,
                   unsigned /*attempt*/) const override {
    document.add(id_field, key(report.node, report.time.time_since_epoch() / tick_));
    add_node(document, report.node);
  }

  bool keeps_ties() const override { return false; }

  std::string key_of(const bson::Element& id) const override { return std::string{*id.text()}; }

  void write_key(json::Writer& out, const bson::Element& id) const override {
    out.value(id.text());
  }

  std::optional<bson::Document> id_of(std::string_view key) const override {
    return bson::object(id_field, key);
  }

protected:
  std::optional<bson::Document> lowest(std::string_view node, Instant time) const override {
    return id_of(key(node, (time.time_since_epoch() + tick_ - Duration{1}) / tick_));
  }

private:
  std::string key(std::string_view node, std::int64_t ticks) const {
    if (node.find(escaped_dot) != std::string_view::npos) {
      throw bad_field("node", "cannot contain %2E in the key layout, where that stands for a dot");
    }
    return fmt::format(FMT_COMPILE("{}.{:0{}}"), replace_all(node, ".", escaped_dot), ticks, width_);
  }

  /// For a suffix that is not a time.
  Flaw flaw_in(std::string_view suffix) const {
    if (!suffix.empty() && std::ranges::all_of(suffix, is_digit)) {
      return suffix.size() < width_ ? Flaw::unpadded_key : Flaw::time;
    }
    return suffix.find('.') == std::string_view::npos ? Flaw::id_shape : Flaw::unescaped_dot;
  }

  /// The last time whose digits sort at or before `suffix`.
  Instant time_up_to(std::string_view suffix) const {
    std::int64_t ticks = 0;
    std::size_t digits = 0;
    for (; digits < std::min(width_, suffix.size()) && is_digit(suffix[digits]); ++digits) {
      ticks = ticks * 10 + (suffix[digits] - '0');
    }
    if (digits == width_) return Instant{ticks * tick_};
    if (digits < suffix.size() && static_cast<unsigned char>(suffix[digits]) > '9') ++ticks;
    for (; digits < width_; ++digits) ticks *= 10;
    return Instant{(ticks - 1) * tick_};
  }

  std::size_t width_;
  Duration tick_;
};

}  // namespace

std::unique_ptr<Layout> make_key_layout(const Shape& shape) {
  return std::make_unique<KeyLayout>(shape);
}

}  // namespace riffle::store
