// The ops that define collections, and list them.
#include <boost/scope/scope_exit.hpp>
#include <fmt/core.h>

#include "riffle/api/op.hpp"
#include "riffle/base/duration.hpp"
#include "riffle/codec/json_writer.hpp"
#include "riffle/codec/to_json.hpp"
#include "riffle/model/definition.hpp"
#include "riffle/store/catalog/change_policy.hpp"
#include "riffle/store/catalog/define.hpp"
#include "riffle/store/catalog/leftovers.hpp"
#include "riffle/store/catalog/sharding.hpp"
#include "riffle/store/storage/storage.hpp"

namespace riffle::api {

namespace {

/// As members of an object.
void write_summary_settings(json::Writer& out, const SummarySettings& settings) {
  out.member("every", to_text(settings.every));
  out.member("retain", settings.retain ? std::optional{settings.retain->text} : std::nullopt);
}

/// As the member `expires`, which is null if they have not been counted.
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
    out.member("archive", policy.archive.text);
    if (policy.expires_reports() && policy.expiry.horizon > first_time)
      out.member("horizon", policy.expiry.horizon);
    if (!policy.final_times().empty()) out.member("final_before", policy.final_times().to);
    if (policy.awaits_confirm) out.member("awaits_confirm", true);
    if (definition.is_leftover) out.member("leftover", true);
  });
}

std::optional<Retention> read_retain(const Arguments& arguments) {
  const auto text = arguments.text("retain");
  return text ? std::optional{Retention::parse(*text)} : std::nullopt;
}

std::optional<Retention> read_archive(const Arguments& arguments) {
  const auto text = arguments.text("archive");
  return text ? std::optional{Retention::parse_archive(*text)} : std::nullopt;
}

std::optional<SummaryRequest> read_summaries(const Arguments& arguments) {
  const auto given = arguments.find("summaries");
  if (!given) return std::nullopt;
  if (given->kind() == json::Kind::boolean) return SummaryRequest{arguments.flag("summaries")};
  if (given->kind() != json::Kind::object) {
    throw bad_field("summaries", "must be true, false, or an object with every and retain");
  }
  const Arguments members{*given};
  try {
    members.allow_only({"every retain"});
    const auto every = members.text("every");
    return SummaryRequest{
        .every = every ? std::optional{SummarySettings::parse_every(*every)} : std::nullopt,
        .retain = read_retain(members)};
  } catch (const Error& error) {
    throw Error{error.code(), fmt::format("in summaries, {}", error.what()),
                "summaries." + error.field()};
  }
}

DefinitionRequest read_definition_request(const Arguments& arguments) {
  return {.layout = arguments.choice("layout", layout_names),
          .precision = arguments.choice("precision", precision_names),
          .node_field = std::optional<std::string>{arguments.text("node_field")},
          .time_field = std::optional<std::string>{arguments.text("time_field")},
          .node_type = arguments.choice("node_type", node_type_names),
          .time_type = arguments.choice("time_type", time_type_names),
          .policy = {read_retain(arguments), arguments.choice("retain_by", retain_by_names),
                     read_summaries(arguments), read_archive(arguments)},
          .confirm = arguments.flag("confirm"),
          .shard = arguments.flag("shard")};
}

struct Described {
  store::Listing listing;
  std::optional<store::ShardKey> shard_key;
  std::optional<Definition> definition;
  /// Why its definition cannot be read.
  std::optional<Error> error;
  std::optional<engine::SummaryState> summary_state;
  std::optional<store::ArchiveSize> archived;
};

std::vector<Described> describe_collections(store::Link& link, engine::Maintenance& maintenance,
                                            const std::optional<std::string>& name) {
  std::vector<Described> all;
  for (const auto& listing : store::all_listings(link, name)) {
    auto& described = all.emplace_back(Described{listing, store::find_shard_key(link, listing)});
    try {
      described.definition = store::find_definition(link, listing);
    } catch (const Error& error) {
      if (error.code() != Code::unsupported) throw;
      described.error = error;
    }
    if (const auto& definition = described.definition; definition && definition->policy.summaries) {
      described.summary_state = maintenance.state_of(
          link, {{listing}, definition, store::make_layout(definition->shape)});
      described.archived = store::archive_size(link, listing, *definition);
    }
  }
  return all;
}

/// To a token with a scope, the size of an archive would tell of other nodes.
void write_described(json::Writer& out, const Described& described, bool shows_sizes) {
  const auto& [listing, shard_key, definition, error, summary_state, archived] = described;
  out.member("name", listing.name).member("type", listing.type);
  out.member("clustered", listing.clustered).key("shard_key");
  if (shard_key) {
    codec::write_object(out, shard_key->pattern());
  } else {
    out.value(nullptr);
  }
  out.key("definition");
  if (definition) {
    write_definition(out, *definition);
  } else {
    out.value(nullptr);
  }
  out.key("summaries");
  if (summary_state) {
    out.object([&] {
      write_summary_settings(out, *described.definition->policy.summaries);
      out.member("state", engine::summary_state_names[described.summary_state]);
    });
  } else {
    out.value(nullptr);
  }
  out.key("archived");
  if (archived) {
    out.object([&size = *archived, &out, shows_sizes] {
      out.member("before", size.before);
      out.member("reports", shows_sizes ? std::optional{size.reports} : std::nullopt);
      out.member("bytes", shows_sizes ? std::optional{size.bytes} : std::nullopt);
    });
  } else {
    out.value(nullptr);
  }
  if (error) write_error(out, *error, false);
}

}  // namespace

Task<> handlers::define(Client& client, const Request& request, Responder& responder) {
  const auto defined =
      co_await client.run(Priority::long_running, request.deadline,
                          [&catalog = client.engine().store.catalog, name = request.collection,
                           wanted = read_definition_request(request.arguments)](store::Link& link) {
                            return store::define(link, catalog, name, wanted);
                          });
  const store::Change change{store::Change::Kind::define};
  client.engine().publish(request.collection, {&change, 1});
  responder.reply([&](json::Writer& out) {
    write_definition(out.key("definition"), defined.definition);
    if (request.arguments.flag("confirm")) write_expires(out, defined.expires);
    if (defined.warning) out.member("warning", *defined.warning);
  });
}

Task<> handlers::undefine(Client& client, const Request& request, Responder& responder) {
  const bool confirm = request.arguments.flag("confirm");
  // Also after an error, by which time the definition may be gone.
  const boost::scope::scope_exit publish{[&] {
    const store::Change change{store::Change::Kind::define};
    client.engine().publish(request.collection, {&change, 1});
    client.engine().store.labels.forget(request.collection);
  }};
  const auto undefined = co_await client.run(
      Priority::long_running, request.deadline,
      [&catalog = client.engine().store.catalog, name = request.collection,
       confirm](store::Link& link) { return store::undefine(link, catalog, name, confirm); });
  responder.reply([&](json::Writer& out) {
    out.member("forgotten", undefined.forgotten);
    if (confirm) write_expires(out, undefined.expires);
  });
}

Task<> handlers::collections(Client& client, const Request& request, Responder& responder) {
  const std::optional<std::string> name{request.arguments.text("name")};
  auto all = co_await client.run(Priority::quick, request.deadline,
                                 [&maintenance = client.engine().maintenance, name](auto& link) {
                                   return describe_collections(link, maintenance, name);
                                 });
  std::erase_if(all, [&](auto& each) { return !client.grant().covers(each.listing.name); });
  responder.reply([&](json::Writer& out) {
    out.key("collections").array([&] {
      for (const auto& described : all)
        out.object([&] { write_described(out, described, !client.grant().scope); });
    });
  });
}

}  // namespace riffle::api
