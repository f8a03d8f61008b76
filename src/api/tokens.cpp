#include "riffle/api/tokens.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/core.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>

#include "riffle/base/error.hpp"
#include "riffle/model/definition.hpp"

namespace riffle::api {
namespace {

constexpr std::size_t token_bytes = 1024;

std::string digest_of(std::string_view token) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

std::vector<std::string> words_before_comment(const std::string& line) {
  std::istringstream rest{line};
  std::vector<std::string> words;
  for (std::string word; rest >> word && !word.starts_with('#');) words.push_back(word);
  return words;
}

Grant read_grant(const std::vector<std::string>& words, std::size_t line) {
  const auto& token = words.front();
  if (token.size() > token_bytes || !is_printable(token)) {
    throw bad_field("a token", fmt::format("must be up to {} bytes of UTF-8 text", token_bytes));
  }
  const auto role = words.size() > 1 ? role_names.find(words[1]) : std::nullopt;
  if (!role || role == Role::guest) throw bad_field("the role", "must be read, write or admin");
  Grant grant{*role, {words.begin() + 2, words.end()}, digest_of(token), line};
  for (const auto& name : grant.collections) check_collection_name(name, "a collection");
  return grant;
}

}  // namespace

bool Grant::covers(std::string_view collection) const {
  return collections.empty() || std::ranges::count(collections, collection) > 0;
}

void Grant::authorize(Role needed, std::optional<std::string_view> collection) const {
  if (role < needed) {
    if (role == Role::guest) {
      throw Error{Code::unauthorized,
                  "this needs a valid token: send auth first, or over HTTP, Authorization: Bearer"};
    }
    throw Error{Code::forbidden, fmt::format("this needs the role {}, and the token has {}",
                                             role_names[needed], role_names[role])};
  }
  if (collection && !covers(*collection)) {
    throw Error{Code::forbidden,
                fmt::format("the token does not cover the collection {}", cite(*collection)),
                "coll"};
  }
}

Tokens Tokens::parse(std::string_view text, std::string_view source) {
  Tokens tokens;
  std::istringstream lines{std::string{text}};
  std::size_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    try {
      const auto words = words_before_comment(line);
      if (!words.empty()) tokens.add(read_grant(words, number));
    } catch (const Error& error) {
      throw bad_field(source, fmt::format("line {}: {}", number, error.what()));
    }
  }
  if (tokens.size() > 0) return tokens;
  throw bad_field(source, "holds no token; a line is TOKEN read|write|admin [COLLECTION...]");
}

void Tokens::add(Grant grant) {
  if (const auto earlier = grant_for_digest(grant.digest)->line; earlier > 0) {
    throw bad_field("the token", fmt::format("is also on line {}", earlier));
  }
  grants_.push_back(std::make_shared<const Grant>(std::move(grant)));
}

std::shared_ptr<const Grant> Tokens::grant_for(std::string_view token) const {
  return grant_for_digest(digest_of(token));
}

std::shared_ptr<const Grant> Tokens::grant_for_digest(std::string_view digest) const {
  static const auto everything = std::make_shared<const Grant>(Grant{.role = Role::admin});
  static const auto nothing = std::make_shared<const Grant>();
  const auto* found = grants_.empty() ? &everything : &nothing;
  for (const auto& grant : grants_) {
    if (digest.size() == grant->digest.size() &&
        CRYPTO_memcmp(digest.data(), grant->digest.data(), digest.size()) == 0) {
      found = &grant;
    }
  }
  return *found;
}

}  // namespace riffle::api
