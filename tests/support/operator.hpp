#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/server.hpp"

// What an operator has at hand: files, a shell, openssl and curl.
namespace riffle::testing {

using Words = std::vector<std::string>;

/// Returns the path.
std::string save_as(const std::filesystem::path& path, std::string_view text);

struct Finished {
  int status = 0;
  std::string output;
};

Finished run_to_end(Words command);

/// Waits until the process has written `text`.
void await_output(const Process& process, std::string_view text);

/// A self-signed certificate for 127.0.0.1.
struct SelfSigned {
  SelfSigned() { renew(); }
  void renew() const;

  Scratch folder;
  std::string cert = folder / "cert.pem";
  std::string key = folder / "key.pem";
};

struct HttpReply {
  /// 0 if there was none.
  int status = 0;
  std::string body;

  Json data() const { return parse(body).at("data"); }
};

HttpReply curl(const std::string& url, const Words& flags = {});

/// A stack that serves HTTP too.
struct HttpStack {
  explicit HttpStack(Words flags = {}, std::string binary = riffle_binary());

  std::string url(std::string_view path) const;

  int http_port = free_port();
  Database database;
  Server server;
  Wire wire{server.port()};
};

}  // namespace riffle::testing
