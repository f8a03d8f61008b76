#include "riffle/store/list_fields.hpp"

#include <algorithm>

#include "riffle/codec/data.hpp"
#include "riffle/codec/pack/pack.hpp"
#include "riffle/store/days/stored_day.hpp"
#include "riffle/store/read/nodes.hpp"
#include "store/read/search.hpp"

namespace riffle::store {
namespace {

constexpr std::size_t most_reports_seen = 10'000;
/// Of more nodes than that, it takes one in so many of the first, and those of a sample.
constexpr std::size_t stride_of_first_nodes = 10;
constexpr std::int32_t documents_of_sample = 4'000;
constexpr std::int64_t most_days_seen = 10'000;
constexpr std::size_t nodes_in_query_of_days = 1'000;

std::string_view name_of_type(std::uint8_t type) {
  switch (type) {
    case BSON_TYPE_DOUBLE:
    case BSON_TYPE_INT32:
    case BSON_TYPE_INT64:
    case BSON_TYPE_DECIMAL128: return "number";
    case BSON_TYPE_UTF8:
    case BSON_TYPE_SYMBOL: return "string";
    case BSON_TYPE_BOOL: return "boolean";
    case BSON_TYPE_NULL: return "null";
    case BSON_TYPE_ARRAY: return "array";
    case BSON_TYPE_DOCUMENT: return "object";
    case BSON_TYPE_DATE_TIME: return "date";
    default: return "other";
  }
}

/// An expression for a day without its bulk.
bson::Document members_that_name_paths() {
  using bson::object;
  const auto is_wanted = object("$regexMatch", object("input", "$$this.k", "regex",
                                                      "^(node$|day$|every$|pack$|totals|texts)"));
  return object(
      "$arrayToObject",
      object("$filter", object("input", object("$objectToArray", "$$ROOT"), "cond", is_wanted)));
}

class FieldLister {
public:
  FieldLister(Link& link, const Collection& collection, const Selection& selection)
      : link_(link), collection_(collection), stream_(link, collection, selection) {}

  FieldList list() && {
    const auto nodes = choose_nodes();
    const auto spans = selection().spans_of(nodes);
    read_reports(spans);
    const auto& policy = collection_.policy();
    if (policy.final_times().overlaps(selection().window())) list_.is_complete = false;
    if (!list_.is_complete && policy.summaries && !policy.are_summaries_set_aside &&
        selection().where.empty())
      read_summaries(spans);
    return std::move(list_);
  }

private:
  const Selection& selection() const { return stream_.selection(); }

  Nodes choose_nodes() {
    Nodes nodes;
    const auto stop_at = Clock::now() + link_.time_left() / 2;
    while (nodes.size() <= most_reports_seen && Clock::now() < stop_at) {
      const auto* batch = stream_.next(most_reports_seen + 1 - nodes.size());
      if (batch == nullptr) return nodes;
      nodes.insert(nodes.end(), batch->nodes.begin(), batch->nodes.end());
    }
    list_.is_complete = false;
    std::set<std::string> chosen;
    for (std::size_t i = 0; i < nodes.size(); i += stride_of_first_nodes) chosen.insert(nodes[i]);
    for (const auto& [key, node] : sample_nodes(link_, collection_, documents_of_sample)) {
      if (!selection().nodes && selector_.passes(node)) chosen.insert(node);
    }
    return {chosen.begin(), chosen.end()};
  }

  void read_reports(std::span<const NodeWindow> spans) {
    const auto& shape = collection_.layout->shape();
    codec::Predicate where{selection().where};
    std::vector<bool> has_more(spans.size());
    const SearchPace pace{.first_rows = 16, .growth = 8, .most_documents = most_reports_seen};
    search_in_batches(link_, collection_, spans, Order::desc, pace,
                      [&](std::size_t i, std::span<const Row> rows, bool is_last) {
                        has_more[i] = !is_last;
                        for (const auto& row : rows) {
                          if (where.holds_for({row.document, shape})) add_report(row.document);
                        }
                        return true;
                      });
    if (std::ranges::count(has_more, true) > 0) list_.is_complete = false;
  }

  void add_report(bson::View document) {
    for (const auto& member : document) {
      if (!collection_.layout->shape().owns(member.key())) add_member(path_.erase(), member);
    }
  }

  /// An object has a line of its own only if no path leads into it. A key with a dot cannot be one
  /// step of a path.
  void add_member(std::string& path, const bson::Element& member) {
    const auto is_step = [](std::string_view key) { return key.find('.') == std::string::npos; };
    const auto size = path.append(member.key()).size();
    bool is_entered = false;
    if (member.is(BSON_TYPE_DOCUMENT) && is_step(member.key())) {
      for (const auto& inner : member.members()) {
        if (!is_step(inner.key())) continue;
        add_member(path += '.', inner);
        path.resize(size);
        is_entered = true;
      }
    }
    if (!is_entered) add(path, name_of_type(member.type()));
  }

  void add(std::string_view path, std::string_view type) {
    auto known = list_.types.find(path);
    if (known == list_.types.end()) {
      const auto& limits = link_.limits();
      if (list_.types.size() == limits.page_rows || bytes_ > limits.page_bytes / 2) {
        list_.is_complete = false;
        return;
      }
      bytes_ += path.size();
      known = list_.types.try_emplace(std::string{path}).first;
    }
    known->second.insert(type);
  }

  void read_summaries(std::span<const NodeWindow> spans) {
    if (selection().window().empty()) return;
    for (const auto& [path, types] : list_.types) in_reports_.insert(path);
    const auto all = std::ssize(spans);
    while (!spans.empty()) {
      const auto some = spans.first(std::min(spans.size(), nodes_in_query_of_days));
      spans = spans.subspan(some.size());
      // By the index, since a sort by day alone would have MongoDB read them all.
      using bson::object;
      const auto pipeline = bson::array(
          object("$match", filter_of_days(some)), object("$sort", object("node", -1, "day", -1)),
          object("$limit", most_days_seen * std::ssize(some) / all + 1),
          object("$replaceWith", members_that_name_paths()));
      DocumentSizes sizes;
      const auto add_stored = [this](bson::View stored) {
        const auto day = StoredDay::decode(stored);
        for (const auto times : selector_.times_of(day.node)) {
          if (!times.overlaps(day.summary.times())) continue;
          add_day(day.summary, times);
          if (day.has_own_pack()) add_pack(codec::Pack{day.pack}, times);
        }
        return true;
      };
      link_.aggregate(collection_.definition->companion, pipeline, {}, add_stored, &sizes);
    }
  }

  /// It does not say which rows have a path, or which objects have no members.
  void add_pack(const codec::Pack& pack, Window times) {
    if (!times.covers({pack.times().front(), pack.times().back() + Duration{1}})) return;
    for (const auto& entry : pack.entries()) {
      for (const auto type : entry.types) {
        if (!entry.is_own && type != BSON_TYPE_DOCUMENT) add(entry.path, name_of_type(type));
      }
    }
  }

  /// A summary tells only numbers from text, so the reports have the last word on a path.
  void add_day(const DaySummary& day, Window times) {
    for (const auto& [path, encoded] : day.stats) {
      if (in_reports_.contains(path)) continue;
      auto reader = day.reader_of(path);
      for (const auto slot : day.slots_overlapping(times)) {
        const auto* stats = times.covers(day.times_of(slot)) ? reader.at(slot) : nullptr;
        if (stats != nullptr && stats->count() > 0) add(path, "number");
        if (stats != nullptr && stats->texts()) add(path, "string");
      }
    }
  }

  Link& link_;
  const Collection& collection_;
  NodeStream stream_;
  Selector selector_{selection()};
  FieldList list_;
  /// Its paths that reports have given.
  std::set<std::string_view> in_reports_;
  /// Of all its paths.
  std::size_t bytes_ = 0;
  std::string path_;
};

}  // namespace

FieldList list_fields(Link& link, const Collection& collection, const Selection& selection) {
  return FieldLister{link, collection, selection}.list();
}

}  // namespace riffle::store
