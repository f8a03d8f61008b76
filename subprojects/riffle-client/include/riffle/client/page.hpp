#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "riffle/client/json.hpp"
#include "riffle/client/request.hpp"
#include "riffle/client/time.hpp"

namespace riffle::client {

/// A view of one report, in the page or reply that holds it.
class Row {
public:
  explicit Row(Json json) : json_(json) {}

  std::string key() const { return json_["key"].string(); }
  std::string node() const { return json_["node"].string(); }
  Time time() const;
  std::optional<Time> received() const;
  Json data() const { return json_["data"]; }
  /// The whole row, as the server wrote it.
  Json json() const { return json_; }

private:
  Json json_;
};

class Page {
public:
  explicit Page(Reply reply) : reply_(std::move(reply)) {}

  std::vector<Row> rows() const&;
  std::vector<Row> rows() const&& = delete;

  /// Bookmarks of the page's two ends; empty if it is empty with nothing beyond it.
  std::string first() const { return reply_["first"].string(); }
  std::string last() const { return reply_["last"].string(); }

  /// Only these tell where the rows end: a page may be short, or empty, before that.
  bool has_prev() const { return reply_["has_prev"].is_true(); }
  bool has_next() const { return reply_["has_next"].is_true(); }

  /// How many documents it has passed over that do not fit the collection's layout.
  std::int64_t misfits() const;

private:
  Reply reply_;
};

/// Where a page lies: after one bookmark, before one, or with neither, at the start.
struct Place {
  std::string after;
  /// A bookmark, or `end` for the last page.
  std::string before;
};

}  // namespace riffle::client
