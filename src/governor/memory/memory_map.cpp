#include "governor/memory/memory_map.hpp"

#include <charconv>

namespace kiln::governor {
namespace {

// Takes the next word off the line.
std::string_view take_word(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find(' '));
  line.remove_prefix(std::min(line.find_first_not_of(' ', word.size()), line.size()));
  return word;
}

Mapping mapping_from(std::string_view range, std::string_view rest) {
  Mapping mapping;
  const char* dash = std::from_chars(range.begin(), range.end(), mapping.start, 16).ptr;
  std::from_chars(dash + 1, range.end(), mapping.end, 16);
  const std::string_view rights = take_word(rest);
  mapping.writable = contains(rights, "w");
  mapping.shared = contains(rights, "s");
  for (int field = 0; field < 3; ++field) take_word(rest);
  mapping.path = rest;
  return mapping;
}

bool is_shared_memory(const Mapping& mapping) {
  const std::string& path = mapping.path;
  return mapping.shared &&
         (path.starts_with("/dev/zero") || path.starts_with("/dev/shm/") || path.starts_with("/memfd:") ||
          path.starts_with("/SYSV") || path.starts_with("[anon_shmem"));
}

}  // namespace

MemoryMap parse_memory_map(std::string_view smaps) {
  MemoryMap map;
  while (!smaps.empty()) {
    std::string_view line = smaps.substr(0, smaps.find('\n'));
    smaps.remove_prefix(std::min(line.size() + 1, smaps.size()));
    const std::string_view key = take_word(line);
    if (!key.ends_with(':') && contains(key, "-")) map.push_back(mapping_from(key, line));
    if (map.empty()) continue;
    if (key == "Anonymous:") map.back().anonymous = parse_integer(take_word(line)).value_or(0) * kKiB;
    if (key == "Pss:") map.back().proportional = parse_integer(take_word(line)).value_or(0) * kKiB;
    if (key == "VmFlags:") map.back().flags = split(line);
  }
  return map;
}

MemoryMap read_memory_map(int pid, WithSizes sizes) {
  return parse_memory_map(
      read_value(fmt::format("/proc/{}/{}", pid, sizes == WithSizes::yes ? "smaps" : "maps")));
}

Bytes charged_share(const MemoryMap& map, const std::vector<fs::path>& counted) {
  Bytes share = 0;
  for (const Mapping& mapping : map) {
    if (!mapping.shared) share += std::min(mapping.anonymous, mapping.proportional);
    // Whoever wrote a file in RAM pays for it, and not its readers.
    if (mapping.writable && is_shared_memory(mapping) &&
        std::none_of(counted.begin(), counted.end(), [&](const fs::path& dir) {
          return is_within(mapping.path, dir) && !mapping.path.ends_with(" (deleted)");
        })) {
      share += mapping.proportional;
    }
  }
  return share;
}

bool works_in_step(const MemoryMap& map) {
  return lends_pages(map) || std::any_of(map.begin(), map.end(), [](const Mapping& mapping) {
           const std::string& path = mapping.path;
           // A semaphore's waiter sleeps.
           const bool spins =
               mapping.writable && is_shared_memory(mapping) && !path.starts_with("/dev/shm/sem.");
           return spins || contains(path, "/libmpi") || contains(path, "/libucp.") ||
                  contains(path, "/libfabric.");
         });
}

bool lends_pages(const MemoryMap& map) {
  return std::any_of(map.begin(), map.end(), [](const Mapping& mapping) {
    const std::string& path = mapping.path;
    return mapping.shared && !is_shared_memory(mapping) &&
           (path.starts_with("/dev/") || path.starts_with("anon_inode:") || path.starts_with("/[aio]"));
  });
}

}  // namespace kiln::governor
