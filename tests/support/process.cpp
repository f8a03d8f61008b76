#include "support/process.hpp"

#include <fstream>
#include <sstream>
#include <system_error>
#include <thread>

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace riffle::testing {

Scratch::Scratch() {
  auto pattern = (std::filesystem::temp_directory_path() / "riffle-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) throw std::system_error{errno, std::system_category()};
  path_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

Process::Process(std::vector<std::string> command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (auto& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const int output = open((scratch_ / "output").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (output < 0) throw std::system_error{errno, std::system_category()};
  id_ = fork();
  if (id_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    execvp(arguments.front(), arguments.data());
    _exit(127);
  }
  close(output);
  if (id_ < 0) throw std::system_error{errno, std::system_category()};
}

Process::~Process() {
  signal(SIGKILL);
  wait();
}

void Process::signal(int number) const {
  if (!status_) kill(id_, number);
}

void Process::freeze() const {
  signal(SIGSTOP);
  siginfo_t state{};
  if (waitid(P_PID, id_, &state, WSTOPPED | WEXITED | WNOWAIT) != 0) {
    throw std::system_error{errno, std::system_category()};
  }
}

bool Process::reap(int options) {
  if (int status = 0; !status_ && waitpid(id_, &status, options) == id_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return status_.has_value();
}

int Process::wait() {
  reap(0);
  return status_.value_or(-1);
}

bool Process::has_ended() { return reap(WNOHANG); }

std::string Process::output() const { return read_file(scratch_ / "output"); }

void eventually(std::string_view what, const std::function<bool()>& holds) {
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::minutes{1};
  while (!holds()) {
    if (std::chrono::steady_clock::now() > give_up) {
      throw std::runtime_error{"waited in vain until " + std::string{what}};
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
}

// Bound, and shared only afterwards, but never listening.
ReservedPort::ReservedPort() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int yes = 1;
  if (socket_ < 0 || bind(socket_, generic, size) != 0 ||
      getsockname(socket_, generic, &size) != 0 ||
      setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0) {
    throw std::system_error{errno, std::system_category()};
  }
  number_ = ntohs(address.sin_port);
}

ReservedPort::~ReservedPort() { close(socket_); }

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream{path, std::ios::binary}.rdbuf();
  return text.str();
}

}  // namespace riffle::testing
