#pragma once

#include <memory>
#include <string>

#include <boost/asio/awaitable.hpp>

#include "riffle/client/page.hpp"
#include "riffle/client/request.hpp"
#include "riffle/client/settings.hpp"

namespace riffle::client {

class Link;

/// Reports in order of arrival, on a connection of its own. It resumes by itself when that breaks,
/// and neither loses nor repeats an insert.
class Watch {
public:
  /// Uses the query's collection, nodes, `where` and fields. Starts from `resume`, else from now.
  Watch(Settings settings, Query query, std::string resume = {});
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

  /// The next rows, or after a few seconds none. Of the page, only `rows` has a meaning.
  boost::asio::awaitable<Page> next();

  /// The position after the rows last returned: where a later watch would start.
  const std::string& resume() const { return resume_; }

private:
  boost::asio::awaitable<Page> receive();

  Settings settings_;
  Query query_;
  std::string resume_;
  std::shared_ptr<Link> link_;
  bool answered_ = false;
};

}  // namespace riffle::client
