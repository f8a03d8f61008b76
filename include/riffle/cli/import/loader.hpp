#pragma once

#include <cstddef>
#include <deque>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "riffle/cli/import/failures.hpp"
#include "riffle/cli/import/source.hpp"
#include "riffle/cli/import/tally.hpp"
#include "riffle/cli/remote.hpp"

namespace riffle::cli {

/// Sends rows in batches, a few at a time, and accounts for every one in the order of the input.
class Loader {
public:
  Loader(Remote& remote, client::PutOptions options, bool keeps_milliseconds, Failures& failures);

  /// Takes the row that `source` is at.
  void add(Source& source);
  /// Waits until every row is accounted for.
  void flush();

  const Tally& tally() const { return tally_; }

private:
  struct Entry {
    std::size_t line = 0;
    /// Where the row's text ends in its parcel's.
    std::size_t text_end = 0;
    ParsedTime time;
    std::optional<std::string> failure;
  };

  struct Parcel {
    std::vector<Entry> entries;
    std::string text;
    std::future<client::PutResult> result;
  };

  std::optional<std::string> pack(Source& source);
  void send();
  void settle_oldest();
  static client::PutResult result_of(Parcel& parcel);
  std::string cause_of(const client::Error& error);

  Remote& remote_;
  client::PutOptions options_;
  bool keeps_milliseconds_;
  std::size_t parcel_rows_;
  Failures& failures_;
  Reading reading_;
  client::Batch batch_;
  Parcel open_;
  std::deque<Parcel> sent_;
  Tally tally_;
};

}  // namespace riffle::cli
