// However the bytes are split, the framer gives the lines that a plain reading of them does.

#include <algorithm>
#include <sstream>

#include "fuzz/target.hpp"
#include "net/framer.hpp"
#include "riffle/base/limits.hpp"

namespace riffle::fuzz {
namespace {

/// What stands for a line that is too long. No line can be this.
constexpr std::string_view skipped_line = "\ntoo_large";

Texts plain_lines(std::string_view input, std::size_t limit) {
  Texts lines;
  std::istringstream stream{std::string{input}};
  for (std::string line; std::getline(stream, line);) {
    if (line.ends_with('\r')) line.pop_back();
    if (line.size() > limit) {
      lines.emplace_back(skipped_line);
      continue;
    }
    if (line.starts_with("\uFEFF")) line.erase(0, 3);
    line.erase(0, line.find_first_not_of(" \t\r"));
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

void take_frames(net::Framer& framer, Texts& lines) {
  while (framer.has_frame()) {
    const auto frame = framer.take();
    const auto* error = std::get_if<Error>(&frame);
    lines.push_back(error != nullptr ? "\n" + std::string{name_of(error->code())}
                                     : std::string{std::get<std::string_view>(frame)});
  }
}

Texts framed_lines(std::string_view input, net::Framer framer, Choices& choices) {
  Texts lines;
  for (; !input.empty(); take_frames(framer, lines)) {
    const auto room = framer.prepare();
    require(!room.empty(), "there is room to read into");
    const auto piece = input.substr(0, std::min(room.size(), choices.piece_size()));
    std::ranges::copy(piece, room.begin());
    framer.commit(piece.size());
    input.remove_prefix(piece.size());
  }
  framer.finish();
  take_frames(framer, lines);
  return lines;
}

void check_framing(std::string_view input) {
  Choices choices{input};
  const auto limit = 4 * choices.piece_size() - choices.below(4);
  Budget budget{mebibyte};
  Budget::Permit memory{budget};
  require(framed_lines(input, net::Framer{limit, memory}, choices) == plain_lines(input, limit),
          "the lines are the same however they arrive");
  require(budget.used() <= 2 * limit + 2 * kibibyte, "the memory follows the limit");
}

Texts framing_seeds() {
  return {"ping\n", "\uFEFF{\"op\":\"ping\"}\r\n\r\n \t\nhelp", "a\r\r\n\rb\n",
          std::string(2'047, 'a') + "\r\n" + std::string(5'000, 'b') + "\nc\n"};
}

}  // namespace

const Target framing{"framing", framing_seeds, check_framing};

}  // namespace riffle::fuzz
