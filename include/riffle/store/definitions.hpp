#pragma once

#include <optional>
#include <string>
#include <vector>

#include "riffle/model/definition.hpp"
#include "riffle/model/selection.hpp"
#include "riffle/store/storage/collection.hpp"

// The collection `_riffle`, which holds one definition for each collection's UUID.
namespace riffle::store {

/// Throws unless MongoDB lets riffle read definitions, without which it can read nothing.
void check_can_read(Link& link);

/// Nothing for one that is damaged, or has a format that this version does not know.
std::optional<Definition> try_decode_definition(bson::View stored);

/// Leaves such ones out.
std::vector<Definition> decode_readable(const std::vector<bson::Document>& stored);
/// Throws `unsupported` for such a one.
Definition decode_definition(bson::View stored, const std::string& collection);

/// The one under the collection's UUID. Throws likewise.
std::optional<Definition> read_definition(Link& link, const Listing& listing,
                                          bson::View options = {});

/// Lets reads of a collection that has just been looked up include its archive.
void learn_archive(Link& link, Collection& collection);

/// For the end of a read that went by its definition. Throws `StaleCollection` if reports or
/// summaries in these times may have been deleted while they were read.
void check_nothing_expired(Link& link, const Collection& collection, Window times);

/// Those that were made for a name, as they are stored, the newest first.
std::vector<bson::Document> definitions_named(Link& link, const std::string& name);

/// Stores `definition` unless there is one, and returns the one that is stored.
Definition claim_definition(Link& link, const Listing& listing, const Definition& definition);

/// Stores `changed`, as the newest for the name that the collection has now. False if the stored
/// one is no longer `current`.
bool replace_definition(Link& link, const Listing& listing, const Definition& current,
                        const Definition& changed);

/// An `update` command that moves a definition's expiry and the edge of its archive, and matches
/// nothing if the stored one is no longer `current`.
bson::Document edges_update(const Listing& listing, const Definition& current,
                            const RetentionPolicy& moved);

/// As they are stored.
std::vector<bson::Document> all_definitions(Link& link);

/// Stores a leftover, as the newest definition of that name.
void announce_definition(Link& link, const std::string& name, const Definition& definition);

void forget_definition(Link& link, const bson::Element& id);

// A leftover is a definition whose collection is gone. Of some stored ones, in the same order.
std::vector<bson::Document> leftovers_among(Link& link, std::vector<bson::Document> definitions);
std::vector<bson::Document> leftovers_named(Link& link, const std::string& name);

// These two also take the name of a log of labels.

std::vector<bson::Document> definitions_with_companion(Link& link, const std::string& companion);
/// Whether the definition of a collection that exists names it.
bool is_companion_in_use(Link& link, const std::string& companion);
/// The companions of the name's leftovers that are not in use.
std::vector<std::string> unused_companions(Link& link, const std::string& name);

}  // namespace riffle::store
