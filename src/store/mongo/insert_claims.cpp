#include "store/mongo/insert_claims.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "riffle/store/mongo/link.hpp"

namespace riffle::store {
namespace {

constexpr std::string_view insert_comment_prefix = "riffle insert ";

/// An insert must be missing from two lists this far apart, since after a stall MongoDB may answer
/// the first before it reads the insert from its socket.
constexpr Duration time_to_be_missed{200};

// Where MongoDB does not list its operations, an insert is taken to be over a little after its time
// limit, and at the latest a minute after it failed.
constexpr Duration overrun_of_insert = std::chrono::seconds{2};
constexpr Duration longest_doubt = std::chrono::minutes{1};

using Comments = std::set<std::string, std::less<>>;

/// Of the claimed inserts that MongoDB is carrying out. Nothing if it does not say.
std::optional<Comments> running_inserts(Link& link) try {
  const auto is_claimed = bson::object("$regex", fmt::format("^{}", insert_comment_prefix));
  const auto reply = link.admin_command(
      link.timed(bson::object("currentOp", 1, "$ownOps", true, "command.comment", is_claimed)));
  Comments comments;
  for (const auto& operation : reply.view().members("inprog")) {
    comments.emplace(operation.members().members("command").text("comment"));
  }
  return comments;
} catch (const MongoError&) {
  return std::nullopt;
}

}  // namespace

InsertClaims::Claim::Claim(InsertClaims& claims, std::span<const std::uint64_t> ids)
    : claims_(claims), record_(std::make_shared<Record>()) {
  states_.reserve(ids.size());
  record_->ids.reserve(ids.size());
  const std::scoped_lock lock{claims.mutex_};
  claims.forget_old();
  // So that nothing below can throw, and leave ids with a claim that is gone.
  claims.claim_of_.reserve(claims.claim_of_.size() + ids.size());
  record_->comment = fmt::format("{}{:016x}", insert_comment_prefix, claims.random_());
  for (const auto id : ids) {
    const auto [entry, is_new] = claims.claim_of_.try_emplace(id, record_.get());
    if (!is_new && !entry->second->ended) {
      states_.push_back(IdState::taken);
      continue;
    }
    states_.push_back(is_new ? IdState::fresh : IdState::recent);
    entry->second = record_.get();
    record_->ids.push_back(id);
  }
}

InsertClaims::Claim::~Claim() {
  const std::scoped_lock lock{claims_.mutex_};
  if (record_->given_up_at) {
    claims_.in_doubt_.push_back(record_);
  } else {
    claims_.end(record_);
  }
}

const std::string& InsertClaims::Claim::comment() const { return record_->comment; }

void InsertClaims::Claim::leave_in_doubt(Deadline deadline) {
  record_->given_up_at = std::min(deadline, Clock::now() + longest_doubt) + overrun_of_insert;
}

void InsertClaims::end_finished(Link& link) {
  std::unique_lock lock{mutex_};
  const auto asked_about = in_doubt_;
  lock.unlock();
  if (asked_about.empty()) return;
  const auto asked = Clock::now();
  const auto running = running_inserts(link);
  lock.lock();
  for (const auto& record : asked_about) {
    if (record->ended || (running && running->contains(record->comment))) continue;
    if (running && !record->missing_since) record->missing_since = Clock::now();
    if (asked < (running ? *record->missing_since + time_to_be_missed : *record->given_up_at)) {
      continue;
    }
    std::erase(in_doubt_, record);
    end(record);
  }
}

void InsertClaims::end(const std::shared_ptr<Record>& record) {
  record->ended = Clock::now();
  if (!record->ids.empty()) ended_.push_back(record);
}

void InsertClaims::forget_old() {
  const auto oldest_kept = Clock::now() - remembered_for;
  for (; !ended_.empty() && ended_.front()->ended < oldest_kept; ended_.pop_front()) {
    const auto* record = ended_.front().get();
    for (const auto id : record->ids) {
      const auto entry = claim_of_.find(id);
      if (entry != claim_of_.end() && entry->second == record) claim_of_.erase(entry);
    }
  }
}

}  // namespace riffle::store
