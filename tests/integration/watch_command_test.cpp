#include <catch2/catch_test_macros.hpp>
#include <fmt/core.h>

#include "needs.hpp"
#include "support/shell.hpp"
#include "support/spread.hpp"

namespace riffle::testing {
namespace {

TEST_CASE_METHOD(Defined<ShellStack>,
                 "a mark, an export and a watch make a copy that stays current") {
  skip_without_change_streams();
  store_counting(3);
  shell.ok("riffle watch --resume-file position --mark && riffle export >copy");
  const auto put_late = [&](std::string_view node) {
    Wire{server.port()}.ok(R"({"op":"put","time":1,"data":{}})", {{"node", node}});
  };
  const auto has_copied = [&](std::string_view node) {
    return shell.read("copy").find(fmt::format(R"("node":"{}")", node)) != std::string::npos;
  };
  const auto command = shell.command("exec riffle watch --resume-file position >>copy");

  put_late("before");
  {
    const Process watch{command};
    eventually("it has the report from before it ran", [&] { return has_copied("before"); });
    server.kill();
    server.start();
    put_late("during");
    eventually("it resumes", [&] { return has_copied("during"); });
    put_late("last");
    eventually("it is past saving that position", [&] { return has_copied("last"); });
  }
  put_late("between");
  const Process watch{command};
  eventually("a second run carries on", [&] { return has_copied("between"); });
  CHECK(shell.ok("grep -c during copy; cut -d, -f1 copy | sort -u | wc -l").out == "1\n7\n");
}

}  // namespace
}  // namespace riffle::testing
