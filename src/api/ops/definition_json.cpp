#include "riffle/api/ops/definition_json.hpp"

#include "riffle/base/duration.hpp"
#include "riffle/store/storage/storage.hpp"

namespace riffle::api {

void write_summary_settings(json::Writer& out, const SummarySettings& settings) {
  out.member("every", to_text(settings.every));
  out.member("retain", settings.retain ? std::optional{settings.retain->text} : std::nullopt);
}

void write_expires(json::Writer& out, const std::optional<store::Losses>& losses) {
  out.key("expires");
  if (!losses) {
    out.value(nullptr);
    return;
  }
  out.object([&] {
    out.member("reports", losses->reports)
        .member("final_slots", losses->final_slots)
        .member("slots", losses->slots);
  });
}

void write_definition(json::Writer& out, const Definition& definition) {
  const auto& shape = definition.shape;
  out.object([&] {
    out.member("layout", layout_names[shape.layout]);
    out.member("precision", precision_names[shape.precision]);
    out.member("node_field", shape.node_field).member("time_field", shape.time_field);
    out.member("node_type", node_type_names[shape.node_type]);
    out.member("time_type", time_type_names[shape.time_type]);
    if (shape.time_form) out.member("time_form", shape.time_form->example());
    const auto& policy = definition.policy;
    const auto retain_by =
        store::Storage::of(shape).expires_by_time ? RetainBy::time : policy.retain_by;
    out.member("retain", policy.retain.text).member("retain_by", retain_by_names[retain_by]);
    if (policy.summaries)
      out.key("summaries").object([&] { write_summary_settings(out, *policy.summaries); });
    if (policy.expires_reports() && policy.expiry.horizon > first_time)
      out.member("horizon", policy.expiry.horizon);
    if (!policy.final_times().empty()) out.member("final_before", policy.final_times().to);
    if (policy.awaits_confirm) out.member("awaits_confirm", true);
    if (definition.is_leftover) out.member("leftover", true);
  });
}

}  // namespace riffle::api
