#include "riffle/store/summary/lease.hpp"

#include <algorithm>

#include "riffle/base/log.hpp"

namespace riffle::store {
namespace {

constexpr std::string_view lease_id = "lease";

/// An open transaction keeps its documents locked until MongoDB aborts it, after a minute. That is
/// how long a takeover takes where this is refused.
void abort_transaction_of(Link& link, const LeaseRecord& record) try {
  if (!record.owner.empty()) kill_session(link, record.session);
} catch (const MongoError& error) {
  log::write(log::Level::debug,
             fmt::format("a maintainer's session is left open: {}", error.summary()));
}

/// A pipeline, for which MongoDB logs only the values that differ.
bson::Array update_to(const LeaseRecord& record) {
  using bson::object;
  bson::Builder collections;
  for (const auto& [companion, each] : record.published) {
    collections.push(object("companion", bson::View{companion}, "beat", each.version, "source",
                            each.source, "rows_built", each.rows_built, "due_days", each.due_days,
                            "checkpoint", bson::Timestamp{each.checkpoint}));
  }
  const auto stored = object(id_field, lease_id, "owner", record.owner, "session", record.session,
                             "beat", record.beat, "collections", collections.array());
  return bson::array(object("$replaceWith", object("$literal", stored)));
}

}  // namespace

const PublishedProgress* LeaseRecord::published_for(bson::View companion_identity) const {
  const auto found = published.find(companion_identity.bytes());
  return found == published.end() ? nullptr : &found->second;
}

void LeaseRecord::bring_up_to_date(MaintainerState& state, bson::View companion_identity) const {
  const auto* later = published_for(companion_identity);
  auto& progress = state.progress;
  if (later == nullptr || later->version != state.version || later->source != progress.source ||
      progress.checkpoint.empty())
    return;
  progress.checkpoint = std::max(progress.checkpoint, ResumeToken::before(later->checkpoint));
}

LeaseRecord read_lease(Link& link) {
  const auto found =
      link.find_one(lease_collection, bson::object(id_field, lease_id), majority_read());
  if (!found) return {};
  const auto stored = found->view();
  LeaseRecord record{std::string{stored.text("owner")}, bson::Document{stored.members("session")},
                     stored.integer("beat")};
  for (const auto& item : stored.members("collections")) {
    const auto each = item.members();
    record.published.emplace(
        each.members("companion").bytes(),
        PublishedProgress{
            each.integer("beat"), bson::Document{each.members("source")},
            each.find("rows_built") ? std::optional{each.integer("rows_built")} : std::nullopt,
            each.integer("due_days"), each.timestamp("checkpoint")});
  }
  return record;
}

std::unique_ptr<Lease> Lease::try_take(Link& link, const std::string& owner, LeaseRecord record) {
  using bson::object;
  if (record.beat == 0) {
    link.update_one(lease_collection, object(id_field, lease_id),
                    object("$setOnInsert", object("beat", record.beat)), object("upsert", true));
  }
  auto lease = std::make_unique<Lease>(link, std::move(record));
  auto& taken = lease->record_;
  // The driver gives a session out again only if it has ended cleanly.
  if (lease->session_.id() != taken.session.view()) abort_transaction_of(link, taken);
  const auto unchanged = object(id_field, lease_id, "beat", taken.beat++);
  taken.owner = owner;
  taken.session = bson::Document{lease->session_.id()};
  const bool is_taken =
      link.update_one(lease_collection, unchanged, update_to(taken).items, link.majority_write());
  return is_taken ? std::move(lease) : nullptr;
}

void Lease::release(Link& link, const std::string& owner) {
  using bson::object;
  link.update_one(lease_collection, object(id_field, lease_id, "owner", owner),
                  object("$set", object("owner", ""), "$inc", object("beat", std::int64_t{1})));
}

void Lease::renew() { write(bson::object("$set", bson::object("beat", ++record_.beat))); }

void Lease::publish(LeaseRecord::Published published) {
  record_.published = std::move(published);
  ++record_.beat;
  write(update_to(record_).items);
}

void Lease::write(bson::View update) {
  if (!link_.update_one(lease_collection, bson::object(id_field, lease_id, "owner", record_.owner),
                        update, link_.majority_write())) {
    throw Error{Code::unavailable, "another server has taken the lease"};
  }
  renewed_ = Clock::now();
}

void Lease::keep_alive() {
  if (Clock::now() - renewed_ > lease_time / 5) renew();
}

}  // namespace riffle::store
