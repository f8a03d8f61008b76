#include "riffle/client/label.hpp"

#include <algorithm>

#include "protocol.hpp"

namespace riffle::client {

std::string to_json(const LabelChange& change) {
  std::string json = R"({"node":)";
  append_quoted(json, change.node);
  json += R"(,"set":{)";
  for (const auto& [name, value] : change.set) {
    if (!json.ends_with('{')) json += ',';
    append_quoted(json, name);
    json += value ? ":" : ":null";
    if (value) append_quoted(json, *value);
  }
  json += '}';
  if (change.from) append_seconds(json += R"(,"from":)", std::max(*change.from, Time{}));
  if (change.to) append_seconds(json += R"(,"to":)", std::max(*change.to, Time{}));
  return json + '}';
}

}  // namespace riffle::client
