#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "riffle/model/labels/table.hpp"
#include "riffle/store/layout/layout.hpp"
#include "riffle/store/mongo/link.hpp"

namespace riffle::store {

/// A collection's labels in MongoDB, and what has been read of them.
///
/// They are a log of numbered documents. Each has all the labels of some nodes, in place of what
/// earlier ones have. A writer inserts the document that follows the last one that it has read, and
/// since only one can have that number, no writer ever goes by labels that another has changed.
/// That needs no transaction, and a reader need only ask what follows.
class LabelLog {
public:
  /// A writer should end a document once its entries have this size.
  static constexpr std::size_t usual_entry_bytes = 512 * kibibyte;

  /// Nothing has been read yet. Without a name, it stays empty.
  LabelLog(std::string name, const std::shared_ptr<const Layout>& layout);

  const std::string& name() const { return name_; }
  const LabelsPtr& table() const { return table_; }

  /// Reads what it lacks. Throws `unavailable` if the log is not whole.
  void catch_up(Link& link);

  /// Stores the next document, and catches up. False if it may have had no effect, because another
  /// writer was quicker. If it `erases`, no earlier document is to be kept.
  bool try_append(Link& link, const LabelTable::Entries& entries, bool erases);

  /// Returns once no failover can undo what it has read. Throws `unavailable` if one has.
  void await_durable(Link& link) const;

  /// Every writer ends with this. It rewrites the log if most of that has been superseded, or an
  /// erasure is unfinished, and deletes the documents that are no longer needed.
  void compact(Link& link);

private:
  /// What a document says of the log up to itself.
  struct Head {
    std::int64_t number = 0;
    /// Random. It tells the document from another with its number, after a restore or a failover.
    std::int64_t id = 0;
    /// The number of the first document that is still needed.
    std::int64_t first = 1;
    /// About how much those hold, as `LabelTable::bytes` counts.
    std::int64_t weight = 0;
    /// The number of the last document that has erased a value.
    std::int64_t erased = 0;

    static Head of(bson::View stored);
    Head followed_by(const LabelTable::Entries& entries) const;
  };

  Head read_head(Link& link, bson::View read_concern) const;
  bool try_read_up_to(Link& link, const Head& last, bool from_start);
  bool try_insert(Link& link, const Head& head, const LabelTable::Entries& entries);
  void rewrite(Link& link);

  std::string name_;
  LabelsPtr empty_;
  LabelsPtr table_;
  Head head_;
};

}  // namespace riffle::store
