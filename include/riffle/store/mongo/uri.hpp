#pragma once

#include <string>
#include <vector>

#include "riffle/store/mongo/driver.hpp"

namespace riffle::store {

/// A MongoDB URI, with riffle's defaults for what it leaves out.
class Uri {
public:
  /// Throws `bad_request` for one that cannot be used, or has an option that MongoDB does not.
  explicit Uri(const std::string& text);

  const mongoc_uri_t* get() const { return uri_.get(); }
  std::string database() const;
  Duration duration(const char* option) const;

  /// Whether it names one host, and leaves open whether that is all there is.
  bool may_name_one_member() const;

  /// The same, but for whichever member of that host's replica set is its primary.
  Uri following_the_set() const;

  /// Logs each valid option that the driver lacks or cannot read, and therefore ignores.
  void warn_of_ignored_options() const;

private:
  using Native = Handle<mongoc_uri_t, mongoc_uri_destroy>;

  explicit Uri(Native uri) : uri_(std::move(uri)) {}

  Native uri_;
  std::vector<std::string> warnings_;
};

}  // namespace riffle::store
