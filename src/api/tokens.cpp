#include "riffle/api/tokens.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

#include <fmt/core.h>
#include <openssl/sha.h>

#include "riffle/base/error.hpp"
#include "riffle/model/definition.hpp"
#include "riffle/model/report.hpp"

namespace riffle::api {
namespace {

constexpr std::size_t token_bytes = 1024;
constexpr std::string_view label_key = "label.";

std::string digest_of(std::string_view token) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\v' || c == '\f'; }

/// Reads what one line of a tokens file allows.
class TokenLine {
public:
  explicit TokenLine(std::string_view line) : rest_(line) {}

  /// Whether a word is left before the end or a comment.
  bool has_word() {
    take_while(rest_, is_blank);
    return !rest_.empty() && !rest_.starts_with('#');
  }

  /// The line must have a word.
  Grant read() && {
    const auto token = take_word();
    if (token.size() > token_bytes || !is_printable(token))
      throw bad_field("a token", fmt::format("must be up to {} bytes of UTF-8 text", token_bytes));
    grant_.digest = digest_of(token);
    std::memcpy(&grant_.holder, grant_.digest.data(), sizeof grant_.holder);

    const auto role = has_word() ? role_names.find(take_word()) : std::nullopt;
    if (!role || role == Role::guest)
      throw bad_field("the role", "must be put, read, write or admin");
    grant_.role = *role;

    for (number_ = 3; has_word(); ++number_) read_word();
    if (!terms_.empty()) grant_.scope = std::make_shared<const Scope>(std::move(terms_));
    return std::move(grant_);
  }

private:
  /// Text that was copied from a page may have no-break spaces, which look like the end of a word.
  std::string_view take_unquoted(auto belongs) {
    const auto text = take_while(rest_, belongs);
    if (text.find("\u00A0") == std::string_view::npos) return text;
    throw bad_field("a no-break space", "may only stand in quotes; use a plain space");
  }

  std::string_view take_word() { return take_unquoted(std::not_fn(is_blank)); }

  Error bad_word(std::string_view complaint) const {
    return bad_field(fmt::format("word {}", number_), complaint);
  }

  void read_word() {
    const auto key = take_unquoted([](char c) { return c != '=' && !is_blank(c); });
    if (rest_.starts_with('=')) {
      rest_.remove_prefix(1);
      const bool is_quoted = rest_.starts_with('"');
      follows_bare_value_ = !is_quoted && !quota_names.find(key) && key != "coll";
      set(key, is_quoted ? take_quoted_value() : take_bare_value());
      return;
    }
    // `meters label.customer=Acme Ltd` must not give another customer's nodes.
    if (follows_bare_value_ && has_collection_before_terms_) {
      throw bad_word(
          "may be a collection, or the rest of the value before it; put a value with spaces in "
          "double quotes, and the collections first");
    }
    set("coll", std::string{key});
  }

  std::string take_bare_value() {
    const auto value = take_word();
    if (value.empty()) throw bad_word("has no value right after its =");
    constexpr auto other_quotes =
        std::to_array<std::string_view>({"'", "\u2018", "\u201C", "\u201D", "\u201E", "\u00AB"});
    if (value.find('"') != std::string_view::npos ||
        std::ranges::any_of(other_quotes, [value](auto mark) { return value.starts_with(mark); }))
      throw bad_word(R"(has a quotation mark; put the whole value in plain double quotes, ")");
    return std::string{value};
  }

  /// A backslash before a quote or a backslash makes that part of the value.
  std::string take_quoted_value() {
    std::string value;
    for (rest_.remove_prefix(1); !rest_.starts_with('"'); rest_.remove_prefix(1)) {
      if (rest_.empty()) throw bad_word("lacks its closing quote");
      if (rest_.starts_with(R"(\")") || rest_.starts_with(R"(\\)")) rest_.remove_prefix(1);
      value += rest_.front();
    }
    rest_.remove_prefix(1);
    if (!take_word().empty()) throw bad_word("goes on after its closing quote");
    return value;
  }

  void set(std::string_view key, std::string value) {
    if (key == "coll") {
      check_collection_name(value, "a collection");
      has_collection_before_terms_ |= terms_.empty();
      grant_.collections.push_back(std::move(value));
    } else if (key == "node" || key == "prefix") {
      check_node(value, fmt::format("the {} in word {}", key, number_));
      (key == "node" ? terms_.nodes : terms_.prefixes).push_back(std::move(value));
    } else if (key.starts_with(label_key)) {
      add_label(key.substr(label_key.size()), std::move(value));
    } else if (const auto quota = quota_names.find(key)) {
      set_quota(*quota, value);
    } else {
      throw bad_word(
          "has an unknown key; the keys are coll, node, prefix, label.NAME, reports-per-second, "
          "requests-per-second and connections, and a collection whose name has = is written "
          "coll=NAME");
    }
  }

  void add_label(std::string_view name, std::string value) {
    try {
      check_label_name(name, {});
    } catch (const Error&) {
      throw bad_word("must have the name of a label after label.; a node's id is written node=ID");
    }
    if (value.size() > label_bytes || !is_printable(value))
      throw bad_word(fmt::format("must have a value of up to {} bytes without control characters",
                                 label_bytes));
    terms_.labels[std::string{name}].push_back(std::move(value));
  }

  void set_quota(Quota which, std::string_view value) {
    constexpr std::uint32_t most = 1'000'000'000;
    auto& quota = grant_.quotas.at(static_cast<std::size_t>(which));
    if (quota > 0) throw bad_field(quota_names[which], "is given twice");
    quota = to_number<std::uint32_t>(value).value_or(0);
    if (quota == 0 || quota > most)
      throw bad_field(quota_names[which], fmt::format("must be a whole number from 1 to {}", most));
  }

  std::string_view rest_;
  /// Of the word that is being read.
  std::size_t number_ = 0;
  bool follows_bare_value_ = false;
  bool has_collection_before_terms_ = false;
  Grant grant_;
  Scope::Terms terms_;
};

/// A line ends in CR, LF or both.
std::string_view take_token_line(std::string_view& text) {
  const auto line = take_while(text, [](char c) { return c != '\n' && c != '\r'; });
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return line;
}

}  // namespace

Tokens Tokens::parse(std::string_view text, std::string_view source) {
  Tokens tokens;
  for (std::size_t number = 1; !text.empty(); ++number) {
    TokenLine line{take_token_line(text)};
    if (!line.has_word()) continue;
    try {
      auto grant = std::move(line).read();
      grant.line = number;
      tokens.add(std::move(grant));
    } catch (const Error& error) {
      throw bad_field(source, fmt::format("line {}: {}", number, error.what()));
    }
  }
  if (tokens.size() > 0) return tokens;
  throw bad_field(
      source,
      "holds no token; a line is TOKEN put|read|write|admin [COLLECTION...] [KEY=VALUE...]");
}

void Tokens::add(Grant grant) {
  const auto& added = *grants_.emplace_back(std::make_shared<const Grant>(std::move(grant)));
  const auto [known, is_new] = by_digest_.emplace(added.digest, grants_.size() - 1);
  if (!is_new)
    throw bad_field("the token", fmt::format("is also on line {}", grants_[known->second]->line));
}

std::shared_ptr<const Grant> Tokens::grant_for(std::string_view token) const {
  return grant_for_digest(digest_of(token));
}

std::shared_ptr<const Grant> Tokens::grant_for_digest(std::string_view digest) const {
  static const auto everything = std::make_shared<const Grant>(Grant{.role = Role::admin});
  static const auto nothing = std::make_shared<const Grant>();
  if (grants_.empty()) return everything;
  const auto found = by_digest_.find(digest);
  return found == by_digest_.end() ? nothing : grants_[found->second];
}

}  // namespace riffle::api
