#include "riffle/store/summary/maintain/lease.hpp"

#include "riffle/base/log.hpp"
#include "riffle/store/summary/companion.hpp"

namespace riffle::store {
namespace {

bson::Document beat_with(bson::View changes) {
  bson::Builder update;
  update.add("$inc", bson::object("beat", std::int64_t{1}));
  if (!changes.empty()) update.add("$set", changes);
  return update.document();
}

/// An open transaction keeps the state locked until MongoDB aborts it, after a minute. That is how
/// long a takeover takes where this is refused.
void abort_transaction_of(Link& link, const MaintainerState& state) try {
  if (!state.owner.empty()) kill_session(link, state.session);
} catch (const MongoError& error) {
  log::write(log::Level::debug,
             fmt::format("a maintainer's session is left open: {}", error.summary()));
}

}  // namespace

std::unique_ptr<Lease> Lease::try_take(Link& link, const std::string& companion,
                                       const std::string& owner, const MaintainerState& state) {
  auto lease = std::make_unique<Lease>(link, companion, owner, state.beat + 1);
  // The driver gives a session out again only if it has ended cleanly.
  if (lease->session_.id() != state.session.view()) abort_transaction_of(link, state);
  const bool is_taken =
      link.update_one(companion, bson::object(id_field, state_id, "beat", state.beat),
                      beat_with(bson::object("owner", owner, "session", lease->session_.id())),
                      link.majority_write());
  return is_taken ? std::move(lease) : nullptr;
}

void Lease::release(Link& link, const std::string& companion, const std::string& owner) {
  link.update_one(companion, bson::object(id_field, state_id, "owner", owner),
                  beat_with(bson::object("owner", "")));
}

void Lease::commit(const Progress& progress, std::span<const bson::Document> commands) {
  const auto changes = bson::object("progress", progress.encode());
  if (commands.empty()) {
    renew(changes);
    return;
  }
  transact(changes, [&] {
    for (const auto& command : commands) session_.write(command);
  });
}

void Lease::commit_with_definition(const Progress& progress, bson::View command) {
  transact(bson::object("progress", progress.encode()), [&] {
    if (session_.write(command) == 0) throw Error{Code::unavailable, "the definition has changed"};
  });
}

void Lease::keep_alive() {
  if (Clock::now() - renewed_ > lease_time / 5) renew({});
}

// The beat shows whether a restore has put another state in its place.
bson::Document Lease::filter_of_own() const {
  return bson::object(id_field, state_id, "owner", owner_, "beat", beat_);
}

void Lease::renew(bson::View changes) {
  note_renewal(
      link_.update_one(companion_, filter_of_own(), beat_with(changes), link_.majority_write()));
}

void Lease::transact(bson::View changes, const std::function<void()>& work) {
  link_.job().checkpoint();
  const auto statement = bson::object("q", filter_of_own(), "u", beat_with(changes));
  session_.transact([&] {
    note_renewal(
        session_.write(bson::object("update", companion_, "updates", bson::array(statement))) > 0);
    work();
  });
}

void Lease::note_renewal(bool was_own) {
  if (!was_own) throw Error{Code::unavailable, "another server has taken the lease"};
  ++beat_;
  renewed_ = Clock::now();
}

}  // namespace riffle::store
