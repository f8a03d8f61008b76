#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "riffle/codec/pack/scanner.hpp"
#include "riffle/store/days/stored_day.hpp"
#include "riffle/store/mongo/side_call.hpp"
#include "store/aggregate/plan_reader.hpp"

namespace riffle::store {

/// Gives a sink what days have in their packs. It fetches the packs that have documents of their
/// own a batch at a time, and the next batch while one is folded.
class PackReader {
public:
  explicit PackReader(SourceContext& context);

  /// Adds what it needs of a document's pack.
  void project(bson::Builder& projection) const;

  /// Forgets what it has been told to expect.
  void restart() {
    expected_.clear();
    batch_.clear();
    next_batch_.reset();
  }
  /// Says what `read` will be asked for, in the same order.
  void expect(const StoredDay& day, Window times);
  /// Throws `internal` if a pack is damaged.
  void read(const StoredDay& day, Window times, SampleSink& sink);

private:
  /// By their ids. A pack that is gone is empty.
  using Batch = std::map<std::string, bson::Document>;

  struct Expected {
    std::string id;
    std::size_t bytes = 0;
  };

  const bson::Document& fetched(const std::string& id);
  std::size_t size_of_next_batch() const;
  std::function<Batch(Link&)> fetch_of_next(std::size_t count) const;
  void scan(const StoredDay& day, bson::View pack, Window times, SampleSink& sink);
  void read_rows(const NodeWindow& range, SampleSink& sink);

  SourceContext& context_;
  codec::PackScanner scanner_;
  /// Those that are still to be fetched.
  std::deque<Expected> expected_;
  Batch batch_;
  std::optional<SideCall<Batch>> next_batch_;
};

}  // namespace riffle::store
