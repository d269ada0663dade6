#pragma once

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>

namespace kiln::governor {

inline constexpr int kSystemCallStop = SIGTRAP | 0x80;

inline long trace(int request, int thread, std::uintptr_t address = 0, std::uintptr_t data = 0) {
  return syscall(SYS_ptrace, request, thread, address, data);
}

inline long exchange_with(int request, int thread, void* data, std::size_t size = 0) {
  return syscall(SYS_ptrace, request, thread, size, data);
}

}  // namespace kiln::governor
