#include "governor/memory/job_server.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>

#include "base/installation.hpp"

namespace kiln::governor {
namespace {

// kiln's helpers were linked like kiln itself.
Result<std::string> loader_identity() {
  Dl_info loader{};
  struct stat file {};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const void* base = reinterpret_cast<void*>(getauxval(AT_BASE));
  if (dladdr(base, &loader) == 0 || stat(loader.dli_fname, &file) != 0) {
    return fail("cannot find the dynamic loader");
  }
  return fmt::format("{}-{}", file.st_dev, file.st_ino);
}

}  // namespace

bool JobServer::is_nested() {
  const auto is_active = reinterpret_cast<bool (*)()>(dlsym(RTLD_DEFAULT, launcher::kPresenceSymbol));
  return is_active != nullptr && is_active();
}

Result<> JobServer::mark(const std::string& name) const {
  KILN_TRY(open_file(folder_.path() / name, O_WRONLY | O_CREAT));
  return {};
}

// Not in TMPDIR: a socket's path must be short, LD_PRELOAD cannot quote a blank, and each process looks here.
// Unlike an abstract socket, it can be reached from another network namespace.
Result<JobServer> JobServer::open(const Strings& programs) {
  JobServer server(
      KILN_TRY(TemporaryFolder::create(access("/tmp", W_OK) == 0 ? "/tmp" : "/dev/shm", "kiln-governor-")));
  for (const char* helper : {launcher::kLibraryName, launcher::kWaiterName}) {
    if (!is_file(helper_path(helper)))
      return fail("{} is missing from this installation of kiln", helper_path(helper).string());
    if (symlink(helper_path(helper).c_str(), (server.folder_.path() / helper).c_str()) != 0)
      return fail_errno("cannot write in " + server.folder_.path().string());
  }
  KILN_TRY(server.mark(launcher::kLoaderMark + KILN_TRY(loader_identity())));
  for (const fs::path program : programs)
    KILN_TRY(server.mark(launcher::kNamedMark + program.filename().string()));

  server.listener_ = Fd(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  (server.folder_.path() / launcher::kSocketName)
      .native()
      .copy(address.sun_path, sizeof address.sun_path - 1);
  if (bind(server.listener(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      listen(server.listener(), SOMAXCONN) != 0)
    return fail_errno("cannot open the governor's socket");
  return server;
}

void JobServer::call_in(const std::string& name) {
  // Without the mark, such a program is still noticed as it grows.
  if (!contains(name, "/") && called_in_.insert(name).second) (void)mark(launcher::kHeavyMark + name);
}

void JobServer::accept_some(Jobs& jobs) const {
  // Below the usual limit of open files. Any more start unasked, and are noticed as they grow.
  constexpr std::size_t kMostJobs = 800;
  for (int count = 0; count < 32; ++count) {
    Fd socket(accept4(listener(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket) return;
    ucred peer{};
    socklen_t length = sizeof peer;
    if (jobs.size() < kMostJobs && getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0)
      jobs.push_back({.state = Job::State::connected, .leader = peer.pid, .socket = std::move(socket)});
  }
}

std::optional<JobServer::Message> JobServer::receive(Job& job) {
  thread_local std::vector<char> buffer(sizeof(launcher::Request) + launcher::kMostHeldOutput);
  const ssize_t length = recv(job.socket.get(), buffer.data(), buffer.size(), 0);
  if (length < ssize_t{sizeof(launcher::Request)}) {
    if (length >= 0 || errno != EAGAIN) job.socket = Fd();
    return std::nullopt;
  }
  Message message{.output = {buffer.data() + sizeof(launcher::Request), buffer.data() + length}};
  std::memcpy(&message.request, buffer.data(), sizeof message.request);
  return message;
}

void JobServer::reply(const Job& job, launcher::Reply reply) {
  send(job.socket.get(), &reply, 1, MSG_NOSIGNAL);
}

}  // namespace kiln::governor
