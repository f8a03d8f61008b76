#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "riffle/model/window.hpp"

namespace riffle {

/// Of a label's name, and of its value.
inline constexpr std::size_t label_bytes = 1'000;
inline constexpr std::size_t most_label_names = 128;
inline constexpr std::size_t most_label_spans = 1'000;
/// Of all the names and values that one node has ever had. They must fit in one document.
inline constexpr std::size_t node_label_bytes = std::size_t{4} << 20;
/// In a `match`, this name stands for the node's id. No label has it.
inline constexpr std::string_view node_label = "node";

/// A name and a value that a node has for some time. Its texts are held elsewhere.
struct Label {
  std::string_view name;
  std::string_view value;
  Window times;

  friend bool operator==(const Label&, const Label&) = default;
};

/// The values that a node has for some names. They are absent where it has no such label.
using LabelValues = boost::container::small_vector<std::optional<std::string_view>, 4>;

/// All the labels that one node has ever had, in order of name and then of time. Those of one name
/// do not overlap, and differ in value where they touch. It is a view of bytes from `encode`.
class NodeLabels {
public:
  class Iterator {
  public:
    using difference_type = std::ptrdiff_t;
    using value_type = Label;

    explicit Iterator(std::string_view bytes) : rest_(bytes) { ++*this; }

    const Label& operator*() const { return label_; }
    const Label* operator->() const { return &label_; }
    bool operator==(std::default_sentinel_t /*end*/) const { return label_.name.empty(); }

    void operator++(int) { ++*this; }
    Iterator& operator++() {
      if (rest_.empty()) {
        label_ = {};
        return *this;
      }
      const auto head = take<Head>();
      label_.times = head.has_times ? take<Window>() : Window{};
      label_.name = take(head.name_bytes);
      label_.value = take(head.value_bytes);
      return *this;
    }

  private:
    std::string_view take(std::size_t bytes) {
      const std::string_view taken{rest_.begin(), rest_.begin() + bytes};
      rest_.remove_prefix(bytes);
      return taken;
    }

    template <class Value>
    Value take() {
      Value value;
      std::memcpy(&value, take(sizeof value).begin(), sizeof value);
      return value;
    }

    std::string_view rest_;
    Label label_;
  };

  NodeLabels() = default;
  explicit NodeLabels(std::string_view bytes) : bytes_(bytes) {}

  /// Appends the labels, which must be in that order.
  static void encode(std::string& bytes, std::span<const Label> labels);

  std::string_view bytes() const { return bytes_; }
  bool empty() const { return bytes_.empty(); }
  Iterator begin() const { return Iterator{bytes_}; }
  static std::default_sentinel_t end() { return {}; }

  /// In order, without repeats.
  std::vector<std::string> names() const;

  /// Those that it has at one time.
  std::vector<Label> at(Instant time) const;

  std::optional<std::string_view> value_at(std::string_view name, Instant time) const {
    for (const auto& label : *this) {
      if (label.name == name && label.times.contains(time)) return label.value;
    }
    return std::nullopt;
  }

  /// Divides some times wherever the value of one of the names changes, and calls
  /// `visit(Window, const LabelValues&)` for each part in turn.
  void for_each_span(std::span<const std::string> names, Window times, const auto& visit) const {
    boost::container::small_vector<Iterator, 4> next;
    for (const auto& name : names) {
      auto& label = next.emplace_back(bytes_);
      while (label != end() && label->name != name) ++label;
    }
    LabelValues values(names.size());
    while (!times.empty()) {
      auto span = times;
      for (std::size_t i = 0; i < names.size(); ++i) values[i] = cut(span, next[i], names[i]);
      visit(span, values);
      times.from = span.to;
    }
  }

private:
  /// Each label begins with this. Its times follow unless they are all, and then its texts.
  struct Head {
    std::uint16_t name_bytes : 15;
    bool has_times : 1;
    std::uint16_t value_bytes;
  };

  /// Ends the span where the name's value next changes, and returns the value that it has till
  /// then.
  static std::optional<std::string_view> cut(Window& span, Iterator& label, std::string_view name) {
    while (label->times.to <= span.from && label->name == name) ++label;
    if (label == end() || label->name != name) return std::nullopt;
    const bool has_begun = label->times.from <= span.from;
    span.to = std::min(span.to, has_begun ? label->times.to : label->times.from);
    return has_begun ? std::optional{label->value} : std::nullopt;
  }

  std::string_view bytes_;
};

/// Throws a `bad_request` that names `field`, unless a label can have this name.
void check_label_name(std::string_view name, std::string_view field);

}  // namespace riffle
