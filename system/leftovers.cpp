// All that the handler calls keeps to system calls, since the signal may have interrupted malloc.
#include "system/leftovers.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "system/child.h"

namespace uir {
namespace {

constexpr std::array kEndingSignals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU};

Leftover* newest_leftover = nullptr;
std::atomic<pid_t> list_holder = 0;  // a process, so that a lock held at a fork does not bind the copy
thread_local int holds_of_list = 0;

void lock_list() {
  while (list_holder.exchange(getpid()) == getpid()) sched_yield();
}

sigset_t ending_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : kEndingSignals) sigaddset(&signals, signal);
  return signals;
}

// A signal that is ignored, as under nohup, stays so.
void handle_unless_ignored(int signal, void (*handler)(int)) {
  struct sigaction action {};
  if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) return;
  action.sa_handler = handler;
  action.sa_mask = ending_signals();
  sigaction(signal, &action, nullptr);
}

bool remove_below(int parent, const char* name) {
  const int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder < 0) return unlinkat(parent, name, 0) == 0 || errno == ENOENT;
  alignas(dirent64) std::array<char, 2048> entries{};
  for (ssize_t bytes = 0;
       (bytes = getdents64(folder, reinterpret_cast<dirent64*>(entries.data()), entries.size())) > 0;) {
    for (ssize_t at = 0; at < bytes;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&entries[at]);
      const std::string_view inner = &entry->d_name[0];
      if (inner != "." && inner != "..") remove_below(folder, &entry->d_name[0]);
      at += entry->d_reclen;
    }
  }
  close(folder);
  return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

}  // namespace

Uninterrupted::Uninterrupted() {
  const sigset_t signals = ending_signals();
  pthread_sigmask(SIG_BLOCK, &signals, &before_);
  if (holds_of_list++ == 0) lock_list();
}

Uninterrupted::~Uninterrupted() {
  if (--holds_of_list == 0) list_holder = 0;
  pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

Leftover::Leftover(Kind kind, std::string path) : kind_(kind), path_(std::move(path)) { enlist(); }

Leftover::Leftover(pid_t process) : kind_(Kind::Process), process_(process) { enlist(); }

void Leftover::enlist() {
  const Uninterrupted hold;
  owner_ = getpid();
  older_ = std::exchange(newest_leftover, this);
  if (older_) older_->newer_ = this;
}

Leftover::~Leftover() {
  if (kind_ != Kind::Process) clear();
  const Uninterrupted hold;
  if (older_) older_->newer_ = newer_;
  (newer_ ? newer_->older_ : newest_leftover) = older_;
}

void Leftover::clear() const {
  if (owner_ != getpid()) return;
  if (kind_ == Kind::Process) {
    end_process(process_);
  } else if (kind_ == Kind::Tree) {
    remove_tree(path_.c_str());
  } else if (unlink(path_.c_str()) != 0) {
    rmdir(path_.c_str());
  }
}

// The newest go first, so a process ends before its folder goes, and a folder's files before it.
void Leftover::on_signal(int signal) {
  lock_list();
  for (const Leftover* each = newest_leftover; each; each = each->older_) each->clear();
  std::signal(signal, SIG_DFL);  // so that the shell sees what ended the process
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  _exit(128 + signal);  // a container's first process is deaf to its own signals
}

void Leftover::clear_on_signals() {
  for (const int signal : kEndingSignals) handle_unless_ignored(signal, on_signal);
  // A write past the limit on a file's size then fails, as it does on a full disk.
  handle_unless_ignored(SIGXFSZ, [](int /*signal*/) {});
}

int end_process(pid_t process) {
  int status = 0;
  if (process == 0) return status;
  kill(process, SIGTERM);
  for (int waited = 0; waited < 1000; waited++) {
    if (waitpid(std::abs(process), &status, WNOHANG) != 0) return status;
    poll(nullptr, 0, 1);
  }
  kill(process, SIGKILL);
  return wait_for(std::abs(process));
}

// A compiler's own child may still be adding files.
void remove_tree(const char* path) {
  for (int tries = 0; tries < 10 && !remove_below(AT_FDCWD, path) && errno == ENOTEMPTY;) tries++;
}

}  // namespace uir
