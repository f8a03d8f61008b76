#include <csignal>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>

#include "api/http/v1/csv.hpp"
#include "integration/api_stack.hpp"
#include "integration/needs.hpp"

namespace riffle::testing {
namespace {

Json error_of(const HttpReply& reply) { return parse(reply.body).at("error"); }

/// Reads up to the first line that begins so, and returns the rest of it.
std::string line_after(Wire& wire, std::string_view start) {
  for (;;) {
    const auto line = wire.read_line().value();
    if (line.starts_with(start)) return line.substr(start.size());
  }
}

TEST_CASE_METHOD(HttpStack, "without --http-api, nothing of the API is served", "[http]") {
  for (const auto* path : {"/", "/v1/ping", "/v1/openapi.json", "/ping", "/web/app.js"}) {
    CHECK(curl(url(path)).status == 404);
  }
  CHECK(curl(url("/write"), {"--data", "m v=1"}).status == 404);
  const auto alone = run_to_end({riffle_binary(), "serve", "--check", "--http-api"});
  CHECK(alone.status == 2);
  CHECK_THAT(alone.output, ContainsSubstring("needs --http"));
}

TEST_CASE_METHOD(ApiStack, "a GET and a POST are answered as the line protocol is", "[http]") {
  put_seconds(wire, "a+b ü", 1'700'000'000, 1'700'000'004);
  const std::string request = R"({"op":"page","id":"7","nodes":["a+b ü","c"],"from":0,"limit":2,
    "order":"desc","to":"1700000004","where":{"none":{"exists":false}},"fields":["n","x"]})";
  const auto expected = wire.ok(serialize(parse(request)));
  REQUIRE(expected.at("rows").as_array().size() == 2);
  CHECK(parse(post("/v1/page", "\uFEFF" + request).body) == expected);
  CHECK(parse(post_zipped("/v1/page", request).body) == expected);
  CHECK(parse(get("/v1/page?id=7&nodes=a%2Bb+%C3%BC&nodes=c&from=0&limit=2&order=desc&to=1700000004"
                  R"(&where={"none":{"exists":false}}&fields=n&fields=x)")
                  .body) == expected);
  CHECK(parse(get("/v1/count?fresh").body).at("count") == 5);
  CHECK(post("/v1/ping", "").body == "{\"ok\":true}\n");
}

TEST_CASE_METHOD(ApiStack, "a failure has the status that suits its code", "[http]") {
  CHECK(get("/v1/page").status == 404);
  CHECK(post("/v1/put", R"({"node":"a","time":1,"data":{"n":1}})").status == 200);
  CHECK(post("/v1/put", R"({"node":"a","time":1,"data":{"n":2}})").status == 409);
  CHECK(post("/v1/put", R"({"reports":[{}]})").status == 400);
  CHECK(post("/v1/next", R"({"cursor":"00"})").status == 404);
  CHECK(post("/v1/page", "{").status == 400);
  CHECK(post("/v1/page", R"({"op":"delete"})").status == 400);
  CHECK(error_of(post("/v1/auth", R"({"token":"x"})")).at("code") == "unknown_op");

  for (const auto& [query, field] :
       std::vector<std::pair<std::string, std::string>>{{"limt=1", "limt"},
                                                        {"limit=x", "limit"},
                                                        {"node=a&node=b", "node"},
                                                        {"from=2024", "from"},
                                                        {"node=%FF", "the query"},
                                                        {"node=%F", "the URL"},
                                                        {"format=xml", "format"},
                                                        {R"(where={},"limit":1)", "where"}}) {
    const auto reply = get("/v1/page?" + query);
    CAPTURE(query, reply.body);
    CHECK(reply.status == 400);
    CHECK(text_of(error_of(reply).at("field")) == field);
  }
}

TEST_CASE_METHOD(ApiStack, "only a POST with its arguments in the body changes anything",
                 "[http]") {
  put_seconds(wire, "a", 1, 3);
  for (const auto* op :
       {"put", "delete", "define", "undefine", "open", "next", "prev", "seek", "close"}) {
    CHECK(get(fmt::format("/v1/{}?node=a&all=true", op)).status == 405);
  }
  CHECK(post("/v1/delete?coll=other", R"({"node":"a","all":true})").status == 400);
  CHECK(database.find("reports").size() == 3);
}

TEST_CASE("each request has the role of its own token, and only its own cursors", "[http]") {
  const ApiTokens tokens;
  const ApiStack stack{{tokens.tokens_flag}};
  const std::string put = R"({"node":"a","data":{}})";
  CHECK(stack.post("/v1/put", put).status == 401);
  CHECK(stack.post("/v1/put", std::string(200'000, ' ') + put).status == 401);
  CHECK(stack.post("/v1/put", put, as_bearer("wrong")).status == 401);
  CHECK(stack.post("/v1/put", put, as_bearer("reader")).status == 403);
  CHECK(stack.post("/v1/put", put, as_bearer("pumps")).status == 403);
  CHECK(stack.post("/v1/put", std::string(200'000, ' ') + put, as_bearer("writer")).status == 200);
  CHECK(stack.post("/v1/ping", std::string(3'000, ' ') + "{}").status == 413);

  const auto cursor = parse(stack.post("/v1/open", "", as_bearer("reader")).body).at("cursor");
  const auto next = serialize(Object{{"cursor", cursor}});
  CHECK(stack.post("/v1/next", next, as_bearer("writer")).status == 404);
  CHECK(stack.post("/v1/next", next, as_bearer("reader")).status == 200);

  Wire shared{stack.http_port};
  shared.send(
      "POST /v1/open HTTP/1.1\r\nAuthorization: Bearer reader\r\n\r\n"
      "POST /v1/next HTTP/1.1\r\nAuthorization: Bearer reader\r\n\r\n"
      "GET /v1/page HTTP/1.1\r\n\r\n");
  for (const auto* status : {"200", "400", "401"})
    CHECK(line_after(shared, "HTTP/1.1 ").starts_with(status));
}

TEST_CASE("pages of other sites are kept out unless they are listed", "[http]") {
  const ApiStack stack{{"--insecure", "--http-origin=https://a.example,https://b.example",
                        "--http-origin=http://c.example:3000", "--http-host=riffle.example"}};
  const auto with = [&](const std::string& header, const char* path = "/v1/ping") {
    return stack.get(path, {"--include", "--header", header});
  };
  for (const auto* path : {"/v1/ping", "/ping", "/"}) {
    CHECK(with("Host: evil.example", path).status == 403);
  }
  CHECK(with("Origin: https://evil.example").status == 403);
  CHECK(with("Origin: https://evil.example", "/ping").status == 403);
  CHECK(with("Origin: https://evil.example", "/web/app.js").status == 200);
  // A browser asks before it lets another site send this header, and it opens only reads.
  const Words as_page{"--header", "Origin: https://proxy.example", "--header",
                      "X-Requested-With: riffle"};
  CHECK(stack.post("/v1/ping", "", as_page).status == 200);
  CHECK(stack.post("/v1/define", "", as_page).status == 403);
  CHECK(stack.get("/v1/ping", {"-X", "OPTIONS", "--header", "Origin: https://proxy.example"})
            .status == 403);
  CHECK(with("Origin: null").status == 403);
  CHECK(with("Host: 127.0.0.1.evil.example").status == 403);
  CHECK(with("Origin: " + stack.url("")).status == 200);
  for (const auto* host : {"LOCALHOST:1", "[::1]:1", "10.1.2.3", "riffle.example:443"}) {
    CHECK(with(std::string{"Host: "} + host).status == 200);
  }
  CHECK(with("Host: evil.example", "/healthz").status == 200);
  CHECK_THAT(with("Origin: https://b.example", "/v1/page").body,
             ContainsSubstring("404") &&
                 ContainsSubstring("Access-Control-Allow-Origin: https://b.example"));
  const auto asked = stack.get(
      "/v1/put", {"--include", "-X", "OPTIONS", "--header", "Origin: http://c.example:3000"});
  CHECK(asked.status == 204);
  CHECK_THAT(asked.body, ContainsSubstring("Allow-Headers: Authorization"));
  CHECK(stack.post("/write", "m v=1", {"--header", "Origin: https://evil.example"}).status == 403);
  CHECK(stack.database.find("m").empty());

  const ApiTokens tokens;
  CHECK(ApiStack{{tokens.tokens_flag}}.get("/v1/ping", {"--header", "Host: any.example"}).status ==
        200);
  CHECK(run_to_end({riffle_binary(), "serve", "--check", "--http-origin=*"}).status == 2);
}

TEST_CASE("a body may be as long as a line, counted after gunzip", "[http]") {
  const ApiStack stack{{"--max-line-bytes=100000"}};
  const auto of_size = [](std::size_t bytes) { return "{" + std::string(bytes - 2, ' ') + "}"; };
  const Words in_chunks{"--header", "Transfer-Encoding: chunked"};
  for (const auto& [bytes, status] : {std::pair{100'000, 200}, {100'001, 413}}) {
    CHECK(stack.post("/v1/ping", of_size(bytes)).status == status);
    CHECK(stack.post("/v1/ping", of_size(bytes), in_chunks).status == status);
    CHECK(stack.post_zipped("/v1/ping", of_size(bytes)).status == status);
  }
  CHECK_THAT(stack.post("/v1/ping", "{}", {"--header", "Content-Encoding: gzip"}).body,
             ContainsSubstring("gzip data is damaged"));
  CHECK(stack.post("/v1/ping", "{}", {"--header", "Content-Encoding: br"}).status == 400);
}

TEST_CASE("bodies that are still arriving count against the memory for input", "[http]") {
  ApiStack stack{{"--max-input-bytes=1MiB"}};
  const auto input_bytes = [&] {
    return stack.wire.ok("stats").at("queues").at("input_bytes").as_int64();
  };
  std::optional<Wire> slow{std::in_place, stack.http_port};
  slow->send("POST /v1/ping HTTP/1.1\r\nContent-Length: 900000\r\n\r\n" +
             std::string(500'000, ' '));
  eventually("it is counted", [&] { return input_bytes() >= 500'000; });
  CHECK(stack.post("/v1/ping", std::string(500'000, ' ') + "{}").status == 503);
  slow.reset();
  eventually("it is given back", [&] { return input_bytes() < 10'000; });
}

TEST_CASE_METHOD(ApiStack, "scan streams JSON Lines, and a reader that stops holds only its buffer",
                 "[http]") {
  put_seconds(wire, "a", 1, 5);
  const auto lines = get("/v1/scan?limit=2").body;
  CHECK(std::ranges::count(lines, '\n') == 3);
  CHECK(get("/v1/scan?limit=2", {"--http1.0"}).body == lines);

  for (int time = 0; time < 400; ++time) {
    wire.ok(
        "put",
        {{"node", "big"}, {"time", time}, {"data", Object{{"text", std::string(100'000, 'x')}}}});
  }
  Wire reader{http_port};
  reader.send("GET /v1/scan?node=big&limit=1 HTTP/1.1\r\n\r\n");
  Json stalled;
  eventually("the reader is stalled", [&] {
    stalled = wire.ok("clients").at("clients").as_array().back();
    return stalled.at("state") == "stalled";
  });
  CHECK(stalled.at("op") == "scan");
  CHECK(stalled.at("unsent_bytes").as_int64() < 400'000);
  for (int line = 0; line < 400; ++line) {
    REQUIRE(parse('{' + line_after(reader, "{")).as_object().contains("more") == (line < 399));
  }
}

TEST_CASE("a slow request is answered after a half-close, and dropped after a close", "[http]") {
  ApiStack stack;
  put_seconds(stack.wire, "a", 1, 1);
  const auto is_busy = [&] {
    return serialize(stack.wire.ok("clients")).find("undefine") != std::string::npos;
  };
  Wire patient{stack.http_port};
  patient.send("POST /v1/undefine HTTP/1.1\r\n\r\n");
  patient.half_close();
  CHECK(patient.read_line() == "HTTP/1.1 200 OK\r");

  put_seconds(stack.wire, "a", 1, 1);
  stack.wire.ok("define");
  std::optional<Wire> hasty{std::in_place, stack.http_port};
  hasty->send("POST /v1/undefine HTTP/1.1\r\n\r\n");
  hasty.reset();
  eventually("it is under way", is_busy);
  eventually("it has ended", [&] { return !is_busy(); });
  CHECK(stack.wire.ok("stats").at("errors").as_object().contains("timeout"));
}

TEST_CASE("a stream that fails midway cannot be taken for a whole one", "[http]") {
  ApiStack stack{{"--max-reply-bytes=2000"}};
  put_seconds(stack.wire, "a", 1, 2);
  stack.wire.ok("put",
                {{"node", "a"}, {"time", 9}, {"data", Object{{"n", std::string(3'000, 'x')}}}});
  CHECK_THAT(stack.get("/v1/scan?limit=1").body, ContainsSubstring("\n{\"ok\":false"));
  const auto csv = run_to_end(
      {"curl", "--silent", "--noproxy", "*", stack.url("/v1/scan?limit=1&format=csv&fields=n")});
  CHECK(csv.output.starts_with("key,node,time,received,n\na."));
  CHECK(csv.status == 18);  // The transfer was cut short.
}

TEST_CASE_METHOD(ApiStack, "watch sends events, and goes on from Last-Event-ID", "[http]") {
  skip_without_change_streams();
  put_seconds(wire, "a", 1, 1);
  const std::string request = "GET /v1/watch?node=a HTTP/1.1\r\nAccept: text/event-stream\r\n";
  std::optional<Wire> first{std::in_place, http_port};
  first->send(request + "\r\n");
  CHECK(line_after(*first, "Content-Type: ") == "text/event-stream\r");
  const auto id = line_after(*first, "id: ");
  CHECK(text_of(parse(line_after(*first, "data: ")).at("resume")) == id);
  first.reset();
  put_seconds(wire, "a", 2, 2);
  eventually("the watch ends", [&] { return wire.ok("stats").at("watch").at("watchers") == 0; });

  Wire second{http_port};
  second.send(fmt::format("{}Last-Event-ID: {}\r\n\r\n", request, id));
  List rows;
  while (rows.empty()) rows = parse(line_after(second, "data: ")).at("rows").as_array();
  CHECK(rows.at(0).at("key") == "a.0000000002");

  server.process().signal(SIGTERM);
  CHECK(line_after(second, "0\r").empty());
  CHECK(server.process().wait() == 0);
}

TEST_CASE_METHOD(ApiStack, "tables are written as export writes them", "[http]") {
  wire.ok(R"({"op":"put","reports":[)"
          R"({"node":"=a","time":0,"data":{"t":1.0,"say":"=1+1"}},)"
          R"({"node":"=a","time":60,"data":{"t":9007199254740993,"late":{"x":"a,\"b\""}}},)"
          R"({"node":"b\"","time":0,"data":{}}]})");
  const auto exported = [&](Words options) {
    options.insert(options.begin(),
                   {riffle_binary(), "export", "--server", server.address(), "--format=csv"});
    return run_to_end(options).output;
  };
  CHECK(get("/v1/page?format=csv").body == exported({}));
  CHECK(get("/v1/scan?format=csv&limit=1&fields=late.x&fields=t").body ==
        exported({"--field=late.x", "--field=t"}));
  CHECK(post("/v1/latest?format=csv", R"({"nodes":["none","b\""]})").body ==
        exported({"--node=b\""}));
  CHECK(get("/v1/latest?format=csv&node=none").body == "key,node,time,received\n");
  CHECK(get("/v1/agg?format=csv&node==a&fields=t&fields=-x&fns=MAX&fns=first&every=1h").body ==
        "node,time,rows,t.max,t.first,'-x.max,'-x.first\n'=a,1970-01-01T00:00:00.000Z,2,"
        "9007199254740993,1.0,,\n");
  CHECK_THAT(
      get("/v1/nodes?format=csv&limit=1", {"--include"}).body,
      ContainsSubstring("Riffle-Last: %3Da\r\nRiffle-Has-Next: true") &&
          ContainsSubstring("\r\nnode,time,received,labels\n'=a,1970-01-01T00:01:00.000Z,20"));
  CHECK(error_of(get("/v1/scan?format=csv")).at("field") == "fields");
  CHECK(error_of(get("/v1/count?format=csv")).at("field") == "format");
}

TEST_CASE_METHOD(ApiStack, "CSV has an apostrophe only before what a spreadsheet would run",
                 "[http]") {
  wire.ok(
      R"({"op":"put","node":"-7","time":0,"data":{"a":"1.10","b":"true","c":"-5.0","d":"'x",)"
      R"("e":"","f":"-","g":"+1","h":"=1","i":" @x","j":"-1+2","k":"+A1","l":"\t=1","m":"-inf"}})");
  const auto table = get("/v1/page?format=csv").body;
  CHECK_THAT(table, ContainsSubstring(",-7,1970") &&
                        ContainsSubstring(
                            "Z,1.10,true,-5.0,'x,,-,+1,'=1,' @x,'-1+2,'+A1,\"'\t=1\",'-inf\n"));
  CHECK_THAT(get("/v1/agg?format=csv&node=-7&fields=c&fns=min").body, ContainsSubstring("\n-7,"));
}

TEST_CASE_METHOD(ApiStack, "a list with commas in a URL gets a warning, unless it is a name",
                 "[http]") {
  for (const auto* node : {"a", "b", "c,d=1"}) put_seconds(wire, node, 1, 2);
  for (const std::string op :
       {"page?", "scan?", "count?", "latest?", "agg?fields=n&", "agg?fields=n&combine&"}) {
    CAPTURE(op);
    for (const auto* nodes : {"nodes=a,b", "nodes=a%2Cb&nodes=a"}) {
      CHECK(text_of(parse(get("/v1/" + op + nodes).body).at("warning")) ==
            "nodes has 'a,b', which is read as one name; for several, write nodes=a&nodes=b");
    }
    for (const auto* nodes : {"nodes=a&nodes=b", "nodes=c,d=1", "nodes=none"}) {
      const auto reply = get("/v1/" + op + nodes);
      CHECK(reply.status == 200);
      CHECK_FALSE(parse(reply.body).as_object().contains("warning"));
    }
  }
  const auto both = get("/v1/agg?nodes=a,b&fields=n,m").body;
  CHECK(both.find("warning") == both.rfind("warning"));
  CHECK_THAT(text_of(parse(both).at("warning")),
             ContainsSubstring("nodes has") && ContainsSubstring("fields has 'n,m'"));
  CHECK_THAT(get("/v1/agg?format=csv&fields=n&nodes=%C3%BC,b", {"--include"}).body,
             ContainsSubstring("\r\nRiffle-Warning: nodes has '%C3%BC,b', which is read as one"));
  CHECK(get("/v1/scan?format=csv&fields=n&nodes=a,b", {"--raw"})
            .body.ends_with("nodes=a&nodes=b\r\n\r\n"));
}

TEST_CASE("a table has the columns of the rows that are kept, and mends what is not UTF-8") {
  const Limits limits;
  json::Tree request;
  request.parse("{}");
  const auto format =
      api::http::make_csv_format(*api::find_op("page"), api::Arguments{request.root()}, limits);
  const auto sink = format->encoding().row_sink({});
  const auto layout = store::make_layout({});
  const auto add = [&](std::string& records, std::string_view field, const auto& value) {
    const auto document = bson::object("_id", "a.1600000000", field, value);
    return sink->add(records, *layout, {document, layout->locate(document)});
  };
  std::string dropped;
  CHECK(add(dropped, "gone", 1) ==
        std::string_view{R"({"key":"a.1600000000","node":"a",)"
                         R"("time":"2020-09-13T12:26:40.000Z","data":{"gone":1}})"}
            .size());
  std::string kept;
  add(kept, "x\xFF", "=\xFF");
  add(kept, "y", nullptr);
  CHECK(sink->finish(kept, limits) ==
        "key,node,time,received,x\uFFFD,y\n"
        "a.1600000000,a,2020-09-13T12:26:40.000Z,,'=\uFFFD,\n"
        "a.1600000000,a,2020-09-13T12:26:40.000Z,,,null\n");
  CHECK_THROWS_WITH(sink->finish(kept, {.reply_bytes = 100}), ContainsSubstring("would pass 100"));
}

TEST_CASE("a table's headers count the misfits of all its replies") {
  const Limits limits;
  json::Tree request;
  request.parse(R"({"fields":["n"]})");
  const auto format =
      api::http::make_csv_format(*api::find_op("scan"), api::Arguments{request.root()}, limits);
  using api::http::Headers;
  api::ReadReply first;
  first.set("more", true).set("misfits", 2UL);
  CHECK(format->respond_to_read(first, {}).headers == Headers{{"Riffle-Misfits", "2"}});
  api::ReadReply last;
  format->respond_to_read(last.set("misfits", 3UL).set("warning", "5%\r\nA: b"), {});
  CHECK(format->trailers() ==
        Headers{{"Riffle-Misfits", "5"}, {"Riffle-Warning", "5%25%0D%0AA: b"}});
}

TEST_CASE_METHOD(ApiStack, "the OpenAPI document is valid, and its examples run", "[http]") {
  const auto failures = failures_of("openapi.test.js");
  INFO(failures);
  CHECK(failures.empty());
}

TEST_CASE("the web page works in Chromium", "[http]") {
  const ApiTokens tokens;
  const auto failures = ApiStack{{tokens.tokens_flag}}.failures_of("page.test.js");
  INFO(failures);
  CHECK(failures.empty());
}

}  // namespace
}  // namespace riffle::testing
