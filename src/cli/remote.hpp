#pragma once

#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "riffle/base/zone.hpp"
#include "riffle/client/batch.hpp"
#include "riffle/client/label.hpp"
#include "riffle/client/page.hpp"
#include "riffle/client/request.hpp"
#include "riffle/client/settings.hpp"

namespace riffle::cli {

/// The client library as blocking calls. It runs on a thread of its own, so the connection is
/// served while a command parses, or waits on a pipe. At its end it notes what the replies have
/// said of misfits, and their warnings.
class Remote {
public:
  explicit Remote(client::Settings settings);
  ~Remote();

  client::Reply call(const client::Request& request);
  client::Page page(const client::Query& query, const client::Place& place = {});

  /// Returns at once. Batches take effect in the order given.
  std::future<client::PutResult> put(client::Batch batch, client::PutOptions options);

  client::LabelResult label(std::span<const client::LabelChange> changes,
                            const std::string& collection);

  void walk(const client::Query& query, const std::function<void(const client::Page&)>& visit);

  // These go on for as long as `visit` returns true.

  /// Visits the replies to a request that pages by node.
  void walk_nodes(const client::Request& request,
                  const std::function<bool(const client::Reply&)>& visit);

  using Watcher = std::function<bool(const client::Page&, const std::string& resume)>;
  void watch(const client::Query& query, const std::string& resume, const Watcher& visit);

private:
  struct State;
  std::unique_ptr<State> state_;
};

// What commands ask a server about itself and its collections.

struct ServerDefaults {
  std::string collection;
  Zone zone;
  // Its limits.
  std::size_t page_rows = 0;
  std::size_t batch_reports = 0;
  std::size_t list_items = 0;
};

ServerDefaults defaults_of(Remote& remote);

struct CollectionShape {
  std::string layout = "key";
  bool keeps_milliseconds = false;
  bool has_nodes = true;
  /// The length of its summaries' slots, if it has any.
  std::optional<Duration> slot;
  /// Before this, it may have summaries in place of reports.
  Instant final_before = first_time;
};

/// Nothing if there is no such collection.
std::optional<CollectionShape> shape_of(Remote& remote, const std::string& collection);

/// Makes a query that names no nodes ask for all of them by name, if its collection has any. Ops
/// such as `latest` do not take the whole collection.
client::Query naming_all_nodes(Remote& remote, client::Query query);

/// Visits the nodes that have a query's prefix, in lists of up to `most`, for as long as `visit`
/// returns true. There is always a first list, even if it is empty.
void each_node_list(Remote& remote, const client::Query& query, std::size_t most,
                    const std::function<bool(const std::vector<std::string>&)>& visit);

/// The page at `place`, or, while `where` leaves that empty, the one beyond it.
client::Page filled_page(Remote& remote, const client::Query& query, client::Place place);

}  // namespace riffle::cli
