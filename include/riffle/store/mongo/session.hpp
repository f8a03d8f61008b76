#pragma once

#include <cstdint>
#include <functional>

#include "riffle/store/mongo/link.hpp"

namespace riffle::store {

/// A session on a link's connection, which cursors and transactions belong to.
class Session {
public:
  explicit Session(Link& link);

  /// By which `kill_session` can end it from elsewhere.
  bson::View id() const { return bson::View{mongoc_client_session_get_lsid(session_.get())}; }

  /// Makes its reads wait until they can see all up to this cluster time.
  void read_after(std::uint64_t cluster_time);

  /// The driver's options for a call, with this session added.
  bson::Document with(bson::View options) const;

  /// Returns whether the command has succeeded. `options` are the driver's.
  bool try_send(bson::View command, bson::View options, Reply& reply);

  /// Sends an `update` or a `delete` command, and returns how many documents it has found or made.
  std::int64_t write(bson::View command);

  /// What `work` writes takes effect together and on a majority, or not at all if it throws. If
  /// the commit throws, either may be so.
  void transact(const std::function<void()>& work);

private:
  Link& link_;
  Handle<mongoc_client_session_t, mongoc_client_session_destroy> session_;
};

/// Aborts the transaction that another session of the same user has left open.
void kill_session(Link& link, bson::View id);

}  // namespace riffle::store
