#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/store/catalog/catalog.hpp"
#include "riffle/store/storage/collection.hpp"

// The part of `define` that changes a collection's retention policy, and counts what that deletes.
namespace riffle::store {

/// All that a `define` or an `undefine` would delete, and so needs `confirm` for.
struct Losses {
  std::int64_t reports = 0;
  std::int64_t final_slots = 0;
  /// Those that are made anew with another length.
  std::int64_t slots = 0;
  /// Each loss in words, as in "retain 9d would expire 2 stored reports". Empty if there is none.
  std::string description;
  /// The field of the request that causes the first.
  std::string field;

  void describe(std::string_view cause, std::string_view text);

  /// The `conflict` that asks for `confirm`.
  Error conflict() const;
};

/// What the collection would lose under the policy `wanted`. It needs its index if that expires
/// reports by time.
Losses losses_by(Link& link, const Collection& collection, const RetentionPolicy& wanted,
                 const PolicyRequest& request);

/// Adds what is lost with a definition that is forgotten, and whose archive no collection needs.
void add_losses_of(Link& link, const Definition& definition, Losses& losses);

/// Throws `conflict`, naming the field, while the collection needs its companion for any report.
void check_archive_is_empty(Link& link, const Listing& listing, const Definition& definition,
                            std::string_view field);

/// The policy that the request asks for. Throws `bad_request` or `unsupported`, and changes
/// nothing.
RetentionPolicy requested_policy(Link& link, const Shape& shape, const RetentionPolicy& current,
                                 const DefinitionRequest& request);

/// Stores the definition with `wanted`, gives MongoDB what that needs, and takes away what it no
/// longer does. Nothing if the definition has been changed meanwhile.
std::optional<Definition> change_policy(Link& link, Catalog& catalog, const Collection& collection,
                                        const RetentionPolicy& wanted,
                                        const PolicyRequest& request);

/// A warning if the policy will not do what the request seems to intend.
std::optional<std::string> warning_about(Link& link, const Listing& listing,
                                         const RetentionPolicy& policy,
                                         const PolicyRequest& request);

void set_pre_images(Link& link, const MongoCollection& collection, bool is_on);

}  // namespace riffle::store
