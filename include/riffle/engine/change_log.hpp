#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>
#include <tuple>

#include <boost/multi_index/key.hpp>
#include <boost/multi_index/ordered_index.hpp>
#include <boost/multi_index/sequenced_index.hpp>
#include <boost/multi_index_container.hpp>

#include "riffle/store/changes/change.hpp"

namespace riffle::engine {

/// The parts of watched collections' histories that have lately been read from MongoDB, by anyone.
/// All watchers take their rows from here, so what one of them has read serves the others. It is
/// bounded in bytes, and what was added first is dropped first. It does no I/O.
class ChangeLog {
public:
  /// There is no report after `from` and before `to`.
  struct Entry {
    store::CollectionPtr collection;
    store::ResumeToken from;
    store::ResumeToken to;
    /// The report at `to`, if there is one.
    std::shared_ptr<const store::ReportEvent> report;

    std::tuple<std::string_view, const store::ResumeToken&> place() const {
      return {collection->name(), to};
    }
    std::size_t bytes() const;
  };

  explicit ChangeLog(std::size_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  /// The batch may overlap what is known. All of it is kept at least until the next is added.
  void add(const store::ChangeBatch& batch);

  /// Visits the entries that follow `position` without a gap, for as long as `visit` returns true.
  void visit_after(std::string_view collection, const store::ResumeToken& position,
                   const std::function<bool(const Entry&)>& visit) const;

  void erase(std::string_view collection);

  std::size_t bytes() const { return bytes_; }

private:
  /// In order of place, and in order of adding.
  using Entries = boost::multi_index_container<
      Entry,
      boost::multi_index::indexed_by<
          boost::multi_index::ordered_unique<boost::multi_index::key<&Entry::place>, std::less<>>,
          boost::multi_index::sequenced<>>>;

  Entries::iterator first_after(std::string_view collection, const store::ResumeToken& place) const;
  bool is_of(Entries::iterator entry, std::string_view collection) const;
  void insert(Entry entry);
  Entries::iterator remove(Entries::iterator entry);

  std::size_t capacity_bytes_;
  std::size_t bytes_ = 0;
  Entries entries_;
};

}  // namespace riffle::engine
