#include "riffle/api/ops/definition_json.hpp"
#include "riffle/api/ops/handlers.hpp"
#include "riffle/codec/to_json.hpp"
#include "riffle/store/catalog/leftovers.hpp"
#include "riffle/store/catalog/sharding.hpp"

namespace riffle::api {
namespace {

struct Described {
  store::Listing listing;
  std::optional<store::ShardKey> shard_key;
  std::optional<Definition> definition;
  /// Why its definition cannot be read.
  std::optional<Error> error;
  std::optional<engine::SummaryState> summary_state;
};

std::vector<Described> describe_collections(store::Link& link, engine::Followers& followers,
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
      described.summary_state =
          followers.state_of(link, {{listing}, definition, store::make_layout(definition->shape)});
    }
  }
  return all;
}

void write_described(json::Writer& out, const Described& described) {
  const auto& [listing, shard_key, definition, error, summary_state] = described;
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
  if (error) write_error(out, *error, false);
}

}  // namespace

Task<> handlers::collections(Client& client, const Request& request, Responder& responder) {
  const std::optional<std::string> name{request.arguments.text("name")};
  auto all = co_await client.run(Priority::quick, request.deadline,
                                 [&followers = client.engine().followers, name](auto& link) {
                                   return describe_collections(link, followers, name);
                                 });
  std::erase_if(all, [&](auto& each) { return !client.grant().covers(each.listing.name); });
  responder.reply([&](json::Writer& out) {
    out.key("collections").array([&] {
      for (const auto& described : all) out.object([&] { write_described(out, described); });
    });
  });
}

}  // namespace riffle::api
