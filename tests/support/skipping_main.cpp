// A riffle for tests. It is the real one, plus a thread that moves its clock on a signal, so that
// the binary which is shipped needs no way of doing that.

#include <csignal>
#include <cstdio>
#include <thread>

#include "riffle/base/time.hpp"
#include "riffle/cli/command_line.hpp"

int main(int argc, char** argv) {
  // Threads inherit the mask. The one that is started here blocks all the signals that riffle uses.
  sigset_t all;
  sigset_t usual;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &usual);
  std::thread{[] {
    sigset_t skip;
    sigemptyset(&skip);
    sigaddset(&skip, SIGRTMIN);
    for (siginfo_t sent{};;) {
      if (sigwaitinfo(&skip, &sent) < 0) continue;
      riffle::Clock::skip(riffle::Duration{sent.si_value.sival_int});
      (void)std::fputs("the clock has skipped\n", stderr);
    }
  }}.detach();
  sigaddset(&usual, SIGRTMIN);
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  return riffle::cli::run(argc, argv);
}
