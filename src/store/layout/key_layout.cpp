#include <algorithm>

#include <fmt/core.h>

#include "riffle/model/key.hpp"
#include "riffle/store/layout/layout.hpp"

namespace riffle::store {
namespace {

class KeyLayout : public Layout {
public:
  explicit KeyLayout(const Shape& shape)
      : Layout(shape, {{std::string{id_field}}}),
        width_(digits_for(shape.precision)),
        tick_(tick_for(shape.precision)) {}

  Location locate(bson::View document) const override {
    const auto id = document.text(id_field);
    auto parts = to_key_parts(id);
    if (!parts || parts->precision != shape().precision) return locate_misfit(id);
    const auto time_flaw = is_report_time(parts->time) ? Flaw::none : Flaw::time;
    const auto flaw = is_node(parts->node) ? time_flaw : Flaw::node;
    return {std::move(parts->node), parts->time, flaw};
  }

  KeyRange range_of_nodes(std::string_view prefix) const override {
    return Layout::range_of_nodes(escape_node(prefix));
  }

  bson::Document fit_filter() const override {
    const auto pattern = fmt::format(R"(\A[^.]+\.[0-9]{{{}}}\z)", width_);
    return bson::object(id_field, bson::object("$regex", pattern));
  }

  void add_address(bson::Builder& document, const Report& report,
                   unsigned /*attempt*/) const override {
    document.add(id_field, key(report.node, report.time));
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
    return id_of(key(node, time + tick_ - Duration{1}));
  }

private:
  std::string key(std::string_view node, Instant time) const {
    if (node.find(escaped_dot) != std::string_view::npos) {
      throw bad_field("node", "cannot contain %2E in the key layout, where that stands for a dot");
    }
    return to_key(node, time, shape().precision);
  }

  Location locate_misfit(std::string_view id) const {
    const auto dot = id.find('.');
    if (dot == std::string_view::npos) return {.flaw = Flaw::id_shape};
    const auto suffix = id.substr(dot + 1);
    return {unescape_node(id.substr(0, dot)), time_up_to(suffix),
            dot == 0 ? Flaw::node : flaw_in(suffix)};
  }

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
