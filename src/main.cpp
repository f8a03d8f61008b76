#include "riffle/cli/command_line.hpp"

int main(int argc, char** argv) { return riffle::cli::run(argc, argv); }
