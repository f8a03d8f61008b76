#include "riffle/store/doctor.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <span>

#include <boost/unordered/unordered_flat_set.hpp>

#include "riffle/codec/to_json.hpp"
#include "riffle/store/catalog/leftovers.hpp"
#include "riffle/store/definitions.hpp"
#include "riffle/store/layout/fields.hpp"
#include "riffle/store/layout/layout.hpp"
#include "riffle/store/summary/companion.hpp"
#include "riffle/store/summary/lease.hpp"
#include "store/catalog/fit.hpp"
#include "store/storage/archive/archived_pack.hpp"
#include "store/storage/ttl.hpp"

namespace riffle::store {
namespace {

using Words = std::span<const std::string_view>;
using Likelihood = std::size_t (*)(std::string_view path, const bson::Element& value);

// Parts of names, the likeliest first.
constexpr auto node_words = std::to_array<std::string_view>(
    {"node", "device", "sensor", "station", "meter", "entity", "serial", "host"});
/// A field with one of these in its name is what many devices have in common.
constexpr auto category_words = std::to_array<std::string_view>(
    {"type", "model", "profile", "group", "class", "tenant", "application", "version"});
constexpr auto time_words = std::to_array<std::string_view>({"measure", "stamp", "time", "date"});
/// A time with one of these in its name is rather about the document than about the reading.
constexpr auto bookkeeping_words = std::to_array<std::string_view>(
    {"creat", "updat", "modif", "insert", "receiv", "ingest", "expir"});

constexpr int deepest_path = 4;
constexpr std::size_t most_candidates = 4;

/// Zero for a name with none of the words.
std::size_t likelihood_of_name(std::string_view name, Words words) {
  const auto lowered = to_lower_case(name);
  const auto is_in_name = [&](std::string_view word) { return lowered.find(word) != lowered.npos; };
  return words.end() - std::ranges::find_if(words, is_in_name);
}

/// Whether `word` is the last word of a name such as `device_id` or `deviceId`.
bool ends_in_word(std::string_view name, std::string_view word) {
  if (!to_lower_case(name).ends_with(word)) return false;
  const auto start = name.size() - word.size();
  return start == 0 || name[start - 1] == '_' || name[start] != word.front();
}

bool ends_in_any(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [name](auto word) { return ends_in_word(name, word); });
}

bool is_epoch(const bson::Element& value) {
  constexpr double seconds_in_2001 = 1e9;
  return value.number() && value.number()->value() >= seconds_in_2001;
}

/// Zero for a value that is no time, whatever its name.
std::size_t likelihood_as_time(std::string_view /*path*/, const bson::Element& value) {
  constexpr std::ptrdiff_t digits_of_a_date = 6;
  const auto name = value.key();
  const auto by_name = std::max<std::size_t>(likelihood_of_name(name, time_words),
                                             ends_in_any(name, {"t", "ts", "at", "epoch"}) ? 1 : 0);
  const auto text = value.text().value_or("");
  const bool is_surely_time = value.date() || value.is(BSON_TYPE_TIMESTAMP) || IsoForm::of(text);
  const bool may_be_time =
      is_epoch(value) || std::ranges::count_if(text, is_digit) >= digits_of_a_date;
  if (!is_surely_time && (!may_be_time || by_name == 0)) return 0;
  if (likelihood_of_name(name, bookkeeping_words) > 0) return 1;
  return 2 * by_name + (is_surely_time ? 2 : 1);
}

/// A number is more likely a reading, unless its name says otherwise.
std::size_t likelihood_as_node(std::string_view path, const bson::Element& value) {
  if (likelihood_as_time(path, value) > 0) return 0;
  const auto name = value.key();
  if (likelihood_of_name(name, category_words) > 0) return value.text() ? 1 : 0;
  const bool is_hardware_id = ends_in_any(name, {"eui", "mac", "imei"});
  const bool is_id = is_hardware_id || ends_in_any(name, {"id", "uuid"});
  // In `device.id`, the object says what the id is of.
  const auto telling_part = is_id || name == "name" ? path : name;
  const auto by_name =
      likelihood_of_name(telling_part, node_words) + (is_id ? 2 : 0) + (is_hardware_id ? 2 : 0);
  if (value.text() || value.object_id() || value.is(BSON_TYPE_BINARY)) return by_name + 1;
  const auto number = value.number();
  return number && std::trunc(number->value()) == number->value() ? by_name : 0;
}

/// Visits the members at every depth that a path can name, apart from riffle's own.
void visit_paths(bson::View object, const std::string& prefix, int depth,
                 const std::function<void(const std::string&, const bson::Element&)>& visit) {
  for (const auto& member : object) {
    const auto key = member.key();
    const auto path = prefix + std::string{key};
    if (key.empty() || key.starts_with('$') || key.find('.') != std::string_view::npos) continue;
    if (path == id_field || path == received_field) continue;
    visit(path, member);
    if (member.is(BSON_TYPE_DOCUMENT) && depth > 1) {
      visit_paths(member.members(), path + '.', depth - 1, visit);
    }
  }
}

std::vector<std::string> likeliest_paths(const Documents& documents, Likelihood likelihood) {
  std::map<std::string, std::size_t> totals;
  for (const auto& document : documents) {
    visit_paths(document, "", deepest_path, [&](const std::string& path, const auto& value) {
      if (const auto score = likelihood(path, value); score > 0) totals[path] += score;
    });
  }
  std::vector<std::string> paths;
  paths.reserve(totals.size());
  for (const auto& [path, total] : totals) paths.push_back(path);
  std::ranges::sort(paths, [&](auto& a, auto& b) {
    return std::tie(totals.at(b), a) < std::tie(totals.at(a), b);
  });
  paths.resize(std::min(paths.size(), most_candidates));
  return paths;
}

// These give paths, the likeliest first. Their values may be of types that riffle cannot use.
std::vector<std::string> likely_node_fields(const Documents& documents) {
  return likeliest_paths(documents, likelihood_as_node);
}

std::vector<std::string> likely_time_fields(const Documents& documents) {
  return likeliest_paths(documents, likelihood_as_time);
}

bool has_own_time(const bson::Element& item) {
  if (item.is(BSON_TYPE_DOCUMENT))
    return !likely_time_fields({bson::Document{item.members()}}).empty();
  const auto first = item.members().find("0");
  return first && (is_epoch(*first) || likelihood_as_time("", *first) > 0);
}

/// One that most of the documents have.
std::optional<SampleArray> find_sample_array(const Documents& documents) {
  std::map<std::string, std::size_t> counts;
  std::optional<SampleArray> found;
  for (const auto& document : documents) {
    visit_paths(document, "", deepest_path, [&](const std::string& path, const auto& value) {
      const auto item = value.is(BSON_TYPE_ARRAY) ? value.members().find("0") : std::nullopt;
      if (!item || !has_own_time(*item) || 2 * ++counts[path] <= documents.size()) return;
      if (!found) found = SampleArray{path, item->is(BSON_TYPE_ARRAY)};
    });
  }
  return found;
}

using Paths = std::vector<std::string>;

std::vector<DefinitionRequest> candidate_requests(const Listing& listing, const Paths& nodes,
                                                  const Paths& times) {
  std::vector<DefinitionRequest> requests;
  const auto layout = listing.series ? LayoutKind::timeseries : LayoutKind::index;
  if (!listing.series) requests.push_back({.layout = LayoutKind::key, .precision = Precision::ms});
  for (const auto& time : times) {
    for (const auto& node : nodes) {
      requests.push_back({.layout = layout, .node_field = node, .time_field = time});
    }
  }
  // The time in an ObjectId is that of the insert, which is wrong if the reading has its own.
  if (!times.empty()) return requests;
  for (const auto& node : nodes)
    requests.push_back({.layout = LayoutKind::oid, .node_field = node});
  requests.push_back({.layout = LayoutKind::oid});
  return requests;
}

/// In a time-series collection, only what lies in its `metaField` can be the node.
Paths node_fields_of_series(const SeriesOptions& series, const Documents& documents) {
  if (!series.meta_field) return {};
  Documents metadata;
  for (const auto& document : documents) {
    metadata.push_back(bson::object(*series.meta_field, document.view().find(*series.meta_field)));
  }
  return likely_node_fields(metadata);
}

std::optional<Shape> shape_that_most_fit(const DefinitionRequest& request,
                                         const Documents& documents) try {
  const auto layout = make_layout(best_shape(request, documents));
  if (2 * layout->count_fitting(documents) <= documents.size()) return std::nullopt;
  return layout->shape();
} catch (const Error&) {
  // `define` would refuse the name of one of these fields.
  return std::nullopt;
}

std::optional<std::string> refusal_of(const Listing& listing, const DefinitionRequest& request,
                                      const Documents& documents) try {
  if (is_fit_for(best_shape(request, documents), documents)) return std::nullopt;
  return explain_mismatch(listing.name, request, documents).what();
} catch (const Error& error) {
  return error.what();
}

Guess guess_shape(const Listing& listing, const Documents& documents) {
  const auto& series = listing.series;
  const auto nodes =
      series ? node_fields_of_series(*series, documents) : likely_node_fields(documents);
  const auto times = series ? Paths{series->time_field} : likely_time_fields(documents);
  Guess guess;
  if (!nodes.empty()) guess.node_field = nodes.front();
  if (!times.empty()) guess.time_field = times.front();
  const auto samples = series ? std::nullopt : find_sample_array(documents);
  for (const auto& request : candidate_requests(listing, nodes, times)) {
    // A document with a key is one report, whatever it holds.
    if (samples && request.layout != LayoutKind::key) break;
    guess.shape = shape_that_most_fit(request, documents);
    if (!guess.shape) continue;
    guess.percent_of_misfits =
        100 - 100 * make_layout(*guess.shape)->count_fitting(documents) / documents.size();
    return guess;
  }
  guess.samples = samples;
  if (guess.node_field && guess.time_field) {
    const DefinitionRequest likeliest{.layout = series ? LayoutKind::timeseries : LayoutKind::index,
                                      .node_field = guess.node_field,
                                      .time_field = guess.time_field};
    guess.refusal = refusal_of(listing, likeliest, documents);
  }
  return guess;
}

constexpr std::size_t ids_per_case = 3;
constexpr std::chrono::minutes tolerated_clock_error{5};

void add_case(Cases& cases, bson::View document) {
  ++cases.count;
  if (cases.ids.size() == ids_per_case) return;
  if (const auto id = document.find(id_field)) {
    json::Writer out{cases.ids.emplace_back()};
    codec::write_value(out, *id);
  }
}

/// Whether a document of a time-series collection has a time that MongoDB handles slowly.
bool is_distant(bson::View document, const SeriesOptions& series) {
  const auto field = document.find(series.time_field);
  const auto time = field ? field->date() : std::nullopt;
  return time && (*time < first_time || *time > last_series_time);
}

using NodeHashes = boost::unordered_flat_set<std::size_t>;

void examine_documents(Link& link, const Listing& listing, const Layout& layout, Instant now,
                       Examination& found, NodeHashes& hashes_of_nodes) {
  const auto address_only = bson::object("projection", layout.index().pattern());
  link.find(listing.name, {}, address_only, layout.flattening([&](bson::View document) {
    ++found.documents;
    const auto location = layout.locate(document);
    if (location.fits()) hashes_of_nodes.insert(boost::hash_value(location.node));
    if (!location.fits()) add_case(found.misfits[location.flaw], document);
    if (listing.series && is_distant(document, *listing.series)) {
      add_case(found.distant, document);
    } else if (location.fits() && location.time > now + tolerated_clock_error) {
      add_case(found.future, document);
    }
    return true;
  }));
}

/// Throws Damaged unless each of the day's archived rows is a report of its node and time.
std::size_t count_sound_rows(Link& link, const Archive& archive, const StoredDay& day) {
  std::size_t rows = 0;
  if (!day.archive->has_archived_rows(archive.identity)) return rows;
  visit_packs(link, archive, day, {}, Order::asc, [&](ArchivedPack& pack) {
    for (std::size_t row = 0; row < pack.size(); ++row) {
      require_intact(bson::View::is_valid(pack.stored(row).bytes()));
      const auto location = archive.layout->locate(pack.flat(row));
      require_intact(location.fits() && location.node == day.node &&
                     location.time == pack.times()[row]);
    }
    rows += pack.archived().count();
    return true;
  });
  return rows;
}

ArchiveHealth examine_archive(Link& link, const Listing& listing, const Definition& definition,
                              NodeHashes& hashes_of_nodes) {
  const Archive archive{link, {{listing}, definition, make_layout(definition.shape)}, definition};
  ArchiveHealth health{.before = archive.edge.before,
                       .lacks_companion = !find_listing(link, archive.companion())};
  const auto check = [&](bson::View stored) {
    try {
      auto day = std::optional{StoredDay::decode(stored)};
      hashes_of_nodes.insert(boost::hash_value(day->node));
      // A large day may have been packed again since the batch was fetched.
      if (!day->has_own_pack()) day = archive.find_day(link, stored.text(id_field));
      if (day) health.reports += count_sound_rows(link, archive, *day);
    } catch (const Damaged&) {
      add_case(health.damaged, stored);
    }
    return true;
  };
  link.aggregate(archive.companion(), bson::array(bson::object("$match", filter_of_archive({}))),
                 {}, check, archive.days.sizes.get());
  return health;
}

SummaryHealth examine_summaries(Link& link, const Listing& listing, const Definition& definition,
                                const Progress& progress, Instant now) {
  const Collection collection{{listing}, definition, make_layout(definition.shape)};

  SummaryHealth health{.lacks_pre_images = collection.lacks_pre_images()};
  if (!progress.is_built_for(collection))
    health.rows_built = progress.building.value_or(BuildPlace{}).rows;
  if (!progress.checkpoint.empty()) {
    const Instant reached{std::chrono::seconds{progress.checkpoint.cluster_time() >> 32}};
    health.lag = std::chrono::floor<std::chrono::seconds>(
        std::max(link.server_time() - reached, Duration{0}));
  }
  health.due_days = count_stale_days(link, definition.companion,
                                     {.from = definition.policy.expiry.expired_before}, now);
  health.oversized_days = link.count(definition.companion, bson::object("due", never_due), {});
  return health;
}

}  // namespace

Examination examine(Link& link, const Listing& listing, Instant now) {
  check_uncollated(listing);
  Examination found{.definition = find_definition(link, listing),
                    .shard_key = find_shard_key(link, listing)};
  const auto documents = sample(link, listing);
  for (const bson::View each : documents) found.document_bytes += each.bytes().size();
  if (!documents.empty()) found.document_bytes /= documents.size();
  if (found.definition) {
    found.shape = found.definition->shape;
    const auto actual = current_retention(link, listing);
    const auto& policy = found.definition->policy;
    const auto expected = policy.retain_by == RetainBy::arrival ? policy.retain : Retention{};
    if (actual.length != expected.length) found.actual_retention = actual.text;
    if (policy.needs_maintainer()) {
      auto state = read_state(link, found.definition->companion).value_or(MaintainerState{});
      if (const auto companion = find_listing(link, found.definition->companion))
        read_lease(link).bring_up_to_date(state, companion->identity);
      found.failure = state.failure;
      if (policy.summaries)
        found.summaries = examine_summaries(link, listing, *found.definition, state.progress, now);
    }
  } else {
    const auto shape = shape_without_definition(link, listing, documents);
    found.needs_definition = !shape;
    found.shape = shape.value_or(Shape{});
  }
  if (found.needs_definition)
    found.define_error = why_unsuitable(link, listing, completed_for(listing, {}).shape());
  if (!found.define_error && (found.needs_definition || found.shape.layout == LayoutKind::oid)) {
    found.guess = guess_shape(listing, documents);
  }
  const auto layout = make_layout(found.shape);
  found.index = index_health(link, listing, *layout);
  NodeHashes nodes;
  examine_documents(link, listing, *layout, now, found, nodes);
  if (found.definition && found.definition->policy.archive_edge.before > first_time &&
      !found.definition->policy.are_summaries_set_aside)
    found.archive = examine_archive(link, listing, *found.definition, nodes);
  found.nodes = nodes.size();
  return found;
}

std::vector<Orphan> find_orphans(Link& link) {
  std::vector<Orphan> orphans;
  for (const auto& listing : list_database(link)) {
    const auto& companion = listing.name;
    if (!companion.starts_with(companion_prefix) || companion == lease_collection ||
        is_companion_in_use(link, companion))
      continue;
    Orphan orphan{.companion = companion};
    bool is_owned = false;
    for (const auto& leftover : decode_readable(definitions_with_companion(link, companion))) {
      const auto successor = find_listing(link, leftover.name);
      const auto applying = successor ? find_definition(link, *successor) : std::nullopt;
      is_owned |= applying && (applying->companion == companion || applying->labels == companion);
      orphan.former_owner = leftover.name;
      orphan.has_successor = successor.has_value();
      orphan.has_final_summaries |=
          has_slots(link, companion, leftover.policy.stored_final_times());
    }
    if (is_owned) continue;
    orphan.has_archive = end_of_archive(link, companion) > first_time;
    orphans.push_back(std::move(orphan));
  }
  return orphans;
}

}  // namespace riffle::store
