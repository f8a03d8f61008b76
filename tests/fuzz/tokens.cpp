// A tokens file is read or refused, and a value in quotes reads back.

#include "riffle/api/tokens.hpp"

#include "fuzz/target.hpp"
#include "riffle/base/text.hpp"

namespace riffle::fuzz {
namespace {

std::optional<api::Tokens> tokens_in(std::string_view text) {
  return unless_refused([text] { return api::Tokens::parse(text, "tokens"); });
}

void check_tokens(std::string_view input) {
  if (const auto tokens = tokens_in(input)) {
    for (const auto& grant : tokens->grants())
      require(is_printable(grant->describe()), "a grant is described in printable text");
  }

  std::string line = "t read label.a=\"";
  for (const char c : input) (line += c == '"' || c == '\\' ? "\\" : "") += c;
  if (const auto tokens = tokens_in(line + '"')) {
    require(tokens->grant_for("t")->scope->terms().labels.at("a") == Texts{std::string{input}},
            "a value reads back");
  }
}

Texts token_seeds() {
  return {
      "a admin\r\n# b\nc= put m coll=x=y node=1 prefix=\"g w\" connections=2 # d",
      R"(a read label.site="n \"1\" \\" label.site=s reports-per-second=5 requests-per-second=1)"};
}

}  // namespace

const Target tokens_file{"tokens", token_seeds, check_tokens};

}  // namespace riffle::fuzz
