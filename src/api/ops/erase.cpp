#include "riffle/store/erase.hpp"

#include <boost/scope/scope_exit.hpp>

#include "riffle/api/op.hpp"
#include "riffle/store/read/row_stream.hpp"

namespace riffle::api {
namespace {

void refuse_beside(const Request& request, std::string_view field,
                   std::initializer_list<std::string_view> others) {
  for (const auto other : others) {
    if (request.arguments.find(other)) {
      throw bad_field(other, "cannot be given with " + std::string{field});
    }
  }
}

/// Runs a delete, and tells of `changes` even after an error, by which time some may be gone.
Task<store::Erased> run_erasure(Client& client, const Request& request,
                                std::vector<store::Change> changes, auto work) {
  if (request.arguments.flag("dry_run")) changes.clear();
  const boost::scope::scope_exit publish{
      [&] { client.engine().publish(request.collection, changes); }};
  co_return co_await client.run_on_collection(Priority::long_running, request, work);
}

Task<store::Erased> erase_one(Client& client, const Request& request, std::string key) {
  refuse_beside(request, "key", {"node", "nodes", "prefix", "match", "from", "to"});
  if (request.arguments.flag("all")) throw bad_field("all", "cannot be given with key");
  const bool dry_run = request.arguments.flag("dry_run");
  const auto report = co_await client.run_on_collection(
      Priority::quick, request, [key, selection = request.selection](auto& link, auto& collection) {
        return store::find_by_key(link, *collection, selection, key);
      });
  std::vector<store::Change> changes;
  if (report)
    changes.push_back({store::Change::Kind::erase, report->location.node, report->location.time});
  co_return co_await run_erasure(
      client, request, std::move(changes),
      [key, selection = request.selection, dry_run](auto& link, auto& collection) {
        return store::erase_by_key(link, *collection, selection, key, dry_run);
      });
}

/// One for each node that has selected times.
std::vector<store::Change> changes_by(const Selection& selection) {
  std::vector<store::Change> changes;
  Selector selector{selection};
  for (const auto& node : selection.named_nodes()) {
    const auto& times =
        selector.times_of(selection.labels ? selection.labels->spelling_of(node) : node);
    if (times.empty()) continue;
    changes.push_back({.kind = store::Change::Kind::erase,
                       .node = node,
                       .time = times.front().from,
                       .has_later = true});
  }
  return changes;
}

Task<store::Erased> erase_many(Client& client, const Request& request) {
  store::Erasure erasure{.selection = request.selection,
                         .all = request.arguments.flag("all"),
                         .dry_run = request.arguments.flag("dry_run")};
  auto& selection = erasure.selection;
  if (selection.match && selection.match->tests_nothing())
    throw bad_field("match",
                    R"(must have a test in every branch; prefix "" stands for every node)");
  if (erasure.all) {
    refuse_beside(request, "all", {"from", "to"});
    if (!selection.nodes && !selection.prefix)
      throw bad_field("node", "is required with all, unless nodes, prefix or match is given");
  } else {
    if (!selection.from) throw bad_field("from", "is required, unless all or key is given");
    required(selection.to, "to");
  }
  const bool takes_labels = erasure.all && selection.nodes && !selection.match;
  if (selection.prefix) {
    selection.nodes = co_await client.run_on_collection(
        Priority::long_running, request, [selection](auto& link, auto& collection) {
          return store::nodes_to_erase(link, *collection, selection);
        });
  }
  const auto erase = [&labels = client.engine().store.labels, erasure, takes_labels](
                         store::Link& link, const store::CollectionPtr& collection) {
    auto erased = store::erase(link, *collection, erasure);
    if (takes_labels) {
      auto nodes = *erasure.selection.resolved(collection->layout->shape()).nodes;
      // Those of a node that others have had, or will have, are theirs too.
      Selector selector{erasure.selection};
      std::erase_if(nodes, [&](const auto& node) { return !selector.is_in_scope(node, {}); });
      erased.labels = labels.erase(link, *collection, nodes, erasure.dry_run);
    }
    return erased;
  };
  co_return co_await run_erasure(client, request, changes_by(selection), erase);
}

}  // namespace

Task<> handlers::erase(Client& client, const Request& request, Responder& responder) {
  client.waiter().begin_request(!request.arguments.flag("dry_run"));
  const auto key = request.arguments.text("key");
  const auto deleted =
      co_await (key ? erase_one(client, request, std::string{*key}) : erase_many(client, request));
  responder.reply([&](json::Writer& out) {
    out.member("deleted", deleted.documents);
    if (deleted.final_slots > 0) out.member("deleted_slots", deleted.final_slots);
    if (deleted.labels > 0) out.member("unlabelled", deleted.labels);
    if (deleted.warning) out.member("warning", *deleted.warning);
  });
}

}  // namespace riffle::api
