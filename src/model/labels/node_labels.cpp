#include "riffle/model/labels/node_labels.hpp"

#include <fmt/core.h>

#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"

namespace riffle {

void NodeLabels::encode(std::string& bytes, std::span<const Label> labels) {
  const auto add = [&bytes](const auto& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  };
  for (const auto& [name, value, times] : labels) {
    const Head head{static_cast<std::uint16_t>(name.size()), times != Window{},
                    static_cast<std::uint16_t>(value.size())};
    add(head);
    if (head.has_times) add(times);
    bytes.append(name).append(value);
  }
}

std::vector<std::string> NodeLabels::names() const {
  std::vector<std::string> names;
  for (const auto& label : *this) {
    if (names.empty() || names.back() != label.name) names.emplace_back(label.name);
  }
  return names;
}

std::vector<Label> NodeLabels::at(Instant time) const {
  std::vector<Label> labels;
  for (const auto& label : *this) {
    if (label.times.contains(time)) labels.push_back(label);
  }
  return labels;
}

void check_label_name(std::string_view name, std::string_view field) {
  if (name == node_label)
    throw bad_field(field, "cannot name the label node, which stands for the node's id");
  if (!name.empty() && name.size() <= label_bytes && is_printable(name)) return;
  throw bad_field(field, fmt::format("has the name {}; a label's name is 1 to {} bytes without "
                                     "control characters",
                                     cite(name), label_bytes));
}

}  // namespace riffle
