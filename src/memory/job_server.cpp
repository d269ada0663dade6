#include "memory/job_server.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <random>

#include "base/installation.hpp"

namespace kiln {

Result<JobServer> JobServer::open(Strings more_programs, Reach reach) {
  JobServer server;
  server.more_programs_ = std::move(more_programs);
  server.library_ = helper_path(launcher::kLibraryName);
  if (!is_file(server.library_)) return fail("{} is missing from this installation of kiln", server.library_);
  if (server.library_.find_first_of(" :") != std::string::npos) {  // LD_PRELOAD has no way to quote them
    const fs::path link = server.link_dir_.emplace(KILN_TRY(ScratchDir::create("/tmp", "kiln-"))).path() /
                          launcher::kLibraryName;
    if (symlink(server.library_.c_str(), link.c_str()) != 0)
      return fail_errno("cannot create " + link.string());
    server.library_ = link;
  }
  server.socket_name_ = fmt::format("kiln-{}-{}", getpid(), random_id());
  if (reach == Reach::any_network)
    server.socket_name_ =
        server.socket_dir_.emplace(KILN_TRY(ScratchDir::create("/tmp", "kiln-"))).path() / "socket";
  server.listener_ = Fd(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  server.wakeup_ = Fd(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  sockaddr_un address = launcher::address_of(server.socket_name_.c_str());
  if (!server.wakeup_ ||
      bind(server.listener_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      listen(server.listener_.get(), SOMAXCONN) != 0) {
    return fail_errno("cannot open the governor's socket");
  }
  return server;
}

void JobServer::enlist(Environment& environment, int command) const {
  const auto put_first = [&](const char* variable, const std::string& value) {
    std::string& list = environment[variable];
    list = list.empty() ? value : value + ":" + list;
  };
  put_first("LD_PRELOAD", library_);
  put_first("ASAN_OPTIONS", "verify_asan_link_order=0");  // or programs built with ASan refuse to start
  environment[launcher::kSocketVariable] = socket_name_;
  environment[launcher::kWaiterVariable] = helper_path("kiln-waiter");
  environment[launcher::kCommandVariable] = std::to_string(command);
  environment[launcher::kProgramsVariable] = join(more_programs_, " ");
  environment[launcher::kInsideVariable] = "0";
}

std::vector<int> JobServer::wait(const std::vector<int>& sockets, Seconds time) const {
  std::vector<pollfd> watched{{wakeup_.get(), POLLIN, 0}};
  if (sockets.size() < kMostJobs) watched.push_back({listener_.get(), POLLIN, 0});
  for (const int socket : sockets) watched.push_back({socket, POLLIN, 0});
  poll(watched.data(), watched.size(), static_cast<int>(std::max(0.0, time.count() * 1000 + 0.999)));
  if (eventfd_t count = 0; watched[0].revents != 0) eventfd_read(wakeup_.get(), &count);
  std::vector<int> ready;
  for (const auto& one : watched) {
    if (one.revents != 0) ready.push_back(one.fd);
  }
  return ready;
}

void JobServer::wake() const { eventfd_write(wakeup_.get(), 1); }

void JobServer::accept_all(std::list<Job>& jobs) const {
  while (jobs.size() < kMostJobs) {
    Fd socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket) return;
    // Any user of the node can reach an abstract socket.
    ucred peer{};
    socklen_t length = sizeof peer;
    if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0 || peer.uid != geteuid())
      continue;
    jobs.push_back({.state = Job::State::connected, .launcher = peer.pid, .socket = std::move(socket)});
  }
}

std::optional<launcher::Request> JobServer::receive(Job& job) {
  launcher::Request request{};
  const ssize_t length = recv(job.socket.get(), &request, sizeof request, 0);
  if (length == sizeof request) return request;
  if (length >= 0 || errno != EAGAIN) job.socket = Fd();
  return std::nullopt;
}

void JobServer::reply(const Job& job, launcher::Reply reply) {
  send(job.socket.get(), &reply, 1, MSG_NOSIGNAL);
}

}  // namespace kiln
