#include "riffle/store/mongo/session.hpp"

#include <boost/scope/scope_exit.hpp>

namespace riffle::store {

Session::Session(Link& link) : link_(link) {
  bson_error_t error;
  session_.reset(mongoc_client_start_session(link.client(), nullptr, &error));
  if (!session_) throw MongoError{error};
}

void Session::read_after(std::uint64_t cluster_time) {
  mongoc_client_session_advance_operation_time(session_.get(), cluster_time >> 32,
                                               static_cast<std::uint32_t>(cluster_time));
}

bson::Document Session::with(bson::View options) const {
  bson::Writable all_options;
  bson_concat(all_options.get(), bson::Borrowed{options}.get());
  bson_error_t error;
  if (!mongoc_client_session_append(session_.get(), all_options.get(), &error))
    throw MongoError{error};
  return bson::Document{all_options.view()};
}

bool Session::try_send(bson::View command, bson::View options, Reply& reply) {
  return mongoc_client_command_with_opts(
      link_.client(), link_.database().name().c_str(), bson::Borrowed{command}.get(), nullptr,
      bson::Borrowed{with(options)}.get(), &reply.document, &reply.error);
}

std::int64_t Session::write(bson::View command) {
  Reply reply;
  if (!try_send(command, {}, reply)) throw reply.failure();
  if (const auto error = reply.view().members("writeErrors").members("0"); !error.empty()) {
    throw MongoError{error.integer("code"), error.text("errmsg"), reply.view()};
  }
  return reply.view().integer("n");
}

void Session::transact(const std::function<void()>& work) {
  const Handle<mongoc_write_concern_t, mongoc_write_concern_destroy> majority{
      mongoc_write_concern_new()};
  mongoc_write_concern_set_w(majority.get(), MONGOC_WRITE_CONCERN_W_MAJORITY);
  const Handle<mongoc_transaction_opt_t, mongoc_transaction_opts_destroy> options{
      mongoc_transaction_opts_new()};
  mongoc_transaction_opts_set_write_concern(options.get(), majority.get());

  Reply reply;
  if (!mongoc_client_session_start_transaction(session_.get(), options.get(), &reply.error)) {
    throw reply.failure();
  }
  const boost::scope::scope_exit abort_unless_committed{[this] {
    if (mongoc_client_session_in_transaction(session_.get())) {
      mongoc_client_session_abort_transaction(session_.get(), nullptr);
    }
  }};
  work();
  if (!mongoc_client_session_commit_transaction(session_.get(), &reply.document, &reply.error)) {
    throw reply.failure();
  }
}

void kill_session(Link& link, bson::View id) {
  link.admin_command(bson::object("killSessions", bson::array(id)));
}

}  // namespace riffle::store
