#include <array>
#include <cstddef>
#include <future>

#include <catch2/catch_test_macros.hpp>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "support/operator.hpp"

namespace riffle::testing {
namespace {

/// For the calling thread and the processes that it starts, as Docker's default profile does.
void forbid_io_uring() {
  auto filter = std::to_array<sock_filter>({
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_io_uring_setup, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  });
  const sock_fprog program{filter.size(), filter.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    throw std::system_error{errno, std::system_category(), "seccomp"};
  }
}

/// Whether a plain `meson setup` would compile the server for io_uring.
bool is_set_up_for_io_uring() {
  const Scratch scratch;
  const auto build = scratch / "build";
  const auto setup = run_to_end(
      {"env", std::string{"CXX="} + RIFFLE_COMPILER, "meson", "setup", build, RIFFLE_SOURCE});
  if (setup.status != 0) throw std::runtime_error{setup.output};
  return read_file(build / "build.ninja").find("BOOST_ASIO_HAS_IO_URING") != std::string::npos;
}

bool kernel_allows_io_uring() {
  // Without parameters, the call is either forbidden or finds fault with them.
  return syscall(SYS_io_uring_setup, 0, nullptr) < 0 && errno == EFAULT;
}

TEST_CASE("a plain build is on io_uring where that is allowed, and otherwise on epoll") {
  CHECK(is_set_up_for_io_uring() == kernel_allows_io_uring());
  auto confined = std::async(std::launch::async, [] {
    forbid_io_uring();
    return is_set_up_for_io_uring();
  });
  CHECK_FALSE(confined.get());
}

}  // namespace
}  // namespace riffle::testing
