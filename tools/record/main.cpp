// Records how a released binary answers the requests in a folder of tests/releases, and what it
// stores. The folder's replies and its snapshot are replaced.
#include <iostream>

#include "support/replies.hpp"
#include "support/snapshot.hpp"
#include "support/transcript.hpp"

namespace riffle::testing {
namespace {

/// `$first` and `$last` stand for those bookmarks of the reply before.
void fill_in_bookmarks(std::string& request, const Json& previous) {
  for (const std::string name : {"first", "last"}) {
    if (const auto at = request.find("\"$" + name + '"'); at != std::string::npos) {
      request.replace(at + 1, name.size() + 1, text_of(previous.at(name)));
    }
  }
}

void record(const std::filesystem::path& transcript, HttpStack& stack) {
  auto exchanges = parse_transcript(read_file(transcript));
  Json previous;
  for (auto& exchange : exchanges) {
    fill_in_bookmarks(exchange.request, previous);
    exchange.replies = replies_to(exchange, stack);
    if (!exchange.replies.empty()) previous = exchange.replies.back();
  }
  save_as(transcript, transcript_text(exchanges));
}

void record_release(const std::string& binary, const std::filesystem::path& folder,
                    const Words& flags) {
  HttpStack writer{flags, binary};
  record(folder / "writes.txt", writer);
  // So that it gives up its leases.
  writer.server.stop();
  const auto snapshot = take_snapshot(writer.database);
  save_as(folder / "snapshot.jsonl", snapshot);

  HttpStack reader{flags, binary};
  restore_snapshot(reader.database, snapshot);
  record(folder / "reads.txt", reader);
}

}  // namespace
}  // namespace riffle::testing

int main(int argc, char** argv) try {
  if (argc < 3) throw std::runtime_error{"usage: record RELEASED_BINARY FOLDER [SERVER_FLAG...]"};
  riffle::testing::record_release(argv[1], argv[2], {argv + 3, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::cerr << "record: " << error.what() << '\n';
  return 1;
}
