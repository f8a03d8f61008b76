#include <algorithm>

#include <boost/unordered/unordered_flat_map.hpp>

#include "api/ops/paging.hpp"
#include "riffle/api/op.hpp"
#include "riffle/api/responder.hpp"

namespace riffle::api {
namespace {

/// Those in which the node is selected, and has any label.
ReadReply list_spans(store::Link& link, const Selection& selection) {
  const auto& node = selection.nodes->front();
  const auto labels = selection.labels->find(node);
  const auto names = labels.names();
  std::string text;
  json::Writer out{text};
  const auto add = [&](Window times, const LabelValues& values) {
    std::vector<Label> present;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (values[i]) present.push_back({names[i], *values[i]});
    }
    if (present.empty()) return;
    out.object([&] {
      out.member("from", times.given_from());
      write_labels(out.member("to", times.given_to()).key("labels"), present);
    });
    link.limits().check_reply_size(text.size());
    link.job().reserve_result(text.capacity());
  };
  Selector selector{selection};
  for (const auto times : selector.times_of(node)) labels.for_each_span(names, times, add);
  ReadReply reply;
  reply.set_list("spans", std::move(text));
  return reply;
}

/// Asks for a page of the names of labels, or of the values that one has.
struct LabelCensus {
  std::optional<std::string> name;
  Instant at;
  std::optional<std::string> after;
  std::size_t limit = 0;
};

using NodeCounts = boost::unordered_flat_map<std::string_view, std::uint64_t>;

NodeCounts count_labelled_nodes(JobContext& job, const Selection& selection,
                                const LabelCensus& census) {
  NodeCounts counts;
  Selector selector{selection};
  selection.labels->visit(
      {.any_of = selection.needs_one_of()}, job, [&](const LabelTable::Entry& entry) {
        if (!selector.passes(entry.node, census.at)) return true;
        for (const auto& [name, value, times] : entry.labels) {
          if (times.contains(census.at) && (!census.name || name == *census.name))
            ++counts[census.name ? value : name];
        }
        return true;
      });
  return counts;
}

ReadReply list_counts(store::Link& link, const Selection& selection, const LabelCensus& census) {
  const auto counts = count_labelled_nodes(link.job(), selection, census);
  std::vector<std::string_view> left;
  for (const auto& [text, nodes] : counts) {
    if (!census.after || text > *census.after) left.push_back(text);
  }
  std::vector<std::string_view> page(std::min(left.size(), census.limit));
  std::ranges::partial_sort_copy(left, page);
  std::string text;
  json::Writer out{text};
  std::size_t listed = 0;
  for (; listed < page.size() && text.size() < link.limits().page_bytes; ++listed) {
    out.object([&] {
      out.member(census.name ? "value" : "name", page[listed])
          .member("nodes", counts.at(page[listed]));
    });
  }
  link.job().note_result(text.size());
  ReadReply reply;
  add_node_page_end(reply,
                    {listed == 0 ? std::nullopt : std::optional<std::string>{page[listed - 1]},
                     listed < left.size()});
  reply.set("total", counts.size()).set_list(census.name ? "values" : "names", std::move(text));
  return reply;
}

}  // namespace

Task<> handlers::labels(Client& client, const Request& request, Responder& responder) {
  const auto& arguments = request.arguments;
  for (const auto* field : {"name", "at", "after", "limit"}) {
    if (request.selection.nodes && arguments.find(field))
      throw bad_field(field, "cannot be given with node");
  }
  const LabelCensus census{
      std::optional<std::string>{arguments.text("name")},
      arguments.time("at", request.times, TimeUse::bound).value_or(request.times.now),
      std::optional<std::string>{arguments.text("after")}, read_limit(request)};
  if (census.name) check_label_name(*census.name, "name");
  const auto read = [given = request.selection, census](store::Link& link, const auto& collection) {
    const auto selection = given.resolved(collection->layout->shape());
    return selection.nodes ? list_spans(link, selection) : list_counts(link, selection, census);
  };
  responder.reply_to_read(co_await client.run_on_collection(Priority::quick, request, read));
}

}  // namespace riffle::api
