#include <vector>

#include "riffle/cli/command.hpp"

namespace riffle::cli {

// Each is defined in the file named after its command.
Declare declare_serve;
Declare declare_oid;

std::span<const Command> commands() {
  static const std::vector<Command> table{
      {.name = "serve",
       .summary = "Run the server",
       .examples = "riffle serve --mongo mongodb://127.0.0.1:27017/fleet",
       .declare = declare_serve},
      {.name = "oid",
       .summary = "Convert an ObjectId to its time, or a time to its lowest ObjectId",
       .examples = "riffle oid 5c0f21fe4f644bd639fbbde7\n"
                   "riffle oid '2018-12-11 10:35:10' --tz Asia/Shanghai",
       .declare = declare_oid},
  };
  return table;
}

}  // namespace riffle::cli
