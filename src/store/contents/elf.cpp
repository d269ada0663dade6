#include "store/contents/elf.hpp"

#include <elf.h>
#include <unistd.h>

#include <cstring>

#include "base/pattern.hpp"

// The linker gives this name to the header of the program itself.
extern "C" const Elf64_Ehdr
    __ehdr_start;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace kiln::store {
namespace {

// Zeros where the file has ended.
template <typename T>
T read_at(const Fd& file, std::uint64_t offset) {
  T value{};
  return pread(file.get(), &value, sizeof value, static_cast<off_t>(offset)) == sizeof value ? value : T{};
}

// Fewer where the file ends, and none if it cannot be read.
std::string bytes_at(const Fd& file, std::uint64_t offset, std::size_t length) {
  std::string bytes(length, '\0');
  bytes.resize(std::max<ssize_t>(pread(file.get(), bytes.data(), length, static_cast<off_t>(offset)), 0));
  return bytes;
}

std::string text_at(const Fd& file, std::uint64_t offset, std::size_t longest) {
  const std::string text = bytes_at(file, offset, longest);
  return text.substr(0, text.find('\0'));
}

// A larger section is mostly tables or GPU code, and to read it all would slow the pass.
std::string start_of(const Fd& file, const Elf64_Shdr& section) {
  return bytes_at(file, section.sh_offset, std::min<std::uint64_t>(section.sh_size, 16 * kMiB));
}

// Only a constant that is a name or a path and nothing else: in a command line, say, it is just text.
Strings libraries_named_in(const std::string& constants) {
  static const Pattern library(R"([^\s:;]+\.so(\.\d+)*)");
  Strings paths;
  for (std::size_t at = constants.find(".so"); at != constants.npos; at = constants.find(".so", at)) {
    std::size_t start = at;
    while (start > 0 && std::isprint(static_cast<unsigned char>(constants[start - 1])) != 0) --start;
    at = constants.find('\0', at);
    if (const std::string text = constants.substr(start, at - start); library.matches(text))
      add_once(paths, text);
  }
  return paths;
}

// The linker may store a name as the end of a longer one, so only its end is looked for.
bool names_dlopen(const std::string& symbols) {
  return memmem(symbols.data(), symbols.size(), "dlopen", sizeof "dlopen") != nullptr;
}

void read_dynamic(const Fd& file, const Elf64_Shdr& section, const Elf64_Shdr& strings, ElfFile& elf) {
  for (std::uint64_t at = 0; at < section.sh_size; at += sizeof(Elf64_Dyn)) {
    const auto entry = read_at<Elf64_Dyn>(file, section.sh_offset + at);
    if (entry.d_tag == DT_NULL) return;
    if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE) != 0) elf.is_program = true;
    if (entry.d_tag == DT_NEEDED)
      elf.libraries.push_back(text_at(file, strings.sh_offset + entry.d_un.d_val, 4 * kKiB));
    if (entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH)
      append(elf.run_path, split(text_at(file, strings.sh_offset + entry.d_un.d_val, 64 * kKiB), ":"));
  }
}

// nvcc leaves one container for each source file, and in it one image for each architecture.
struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t size;
};
struct FatbinImage {
  std::uint16_t kind;  // 1 for PTX, 2 for machine code
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t size;
  std::uint32_t unused[3];
  std::uint32_t architecture;
  std::uint32_t name[2];
  std::uint64_t flags;

  GpuImage::Reach reach() const {
    constexpr std::uint64_t kOneCapability = 0x100000;
    constexpr std::uint64_t kFamily = 0x200000;
    if ((flags & kOneCapability) != 0) return GpuImage::Reach::one_capability;
    return (flags & kFamily) != 0 ? GpuImage::Reach::family : GpuImage::Reach::usual;
  }
};

void read_fatbins(const Fd& file, const Elf64_Shdr& section, ElfFile& elf) {
  constexpr std::uint32_t kMagic = 0xba55ed50;
  const std::uint64_t limit =
      section.sh_offset + std::min<std::uint64_t>(section.sh_size, lseek(file.get(), 0, SEEK_END));
  for (std::uint64_t at = section.sh_offset; at < limit;) {
    const auto header = read_at<FatbinHeader>(file, at);
    if (header.magic != kMagic || header.size > section.sh_size || header.header_size == 0) {
      at += 8;  // padding
      continue;
    }
    const std::uint64_t end = std::min(at + header.header_size + header.size, limit);
    for (at += header.header_size; at < end;) {
      const auto image = read_at<FatbinImage>(file, at);
      if (image.header_size == 0 || image.size > header.size) break;
      const GpuImage found{image.kind == 1, static_cast<int>(image.architecture), image.reach()};
      if ((image.kind == 1 || image.kind == 2) && !has(elf.gpu_images, found))
        elf.gpu_images.push_back(found);
      at += image.header_size + image.size;
    }
    at = std::max(at, end);
  }
}

}  // namespace

bool GpuImage::runs_on(int gpu) const {
  if (reach == Reach::one_capability) return gpu == capability;
  // Only plain PTX reaches a later generation.
  return capability <= gpu && (capability / 10 == gpu / 10 || (is_ptx && reach == Reach::usual));
}

std::optional<ElfFile> read_elf(const Fd& file) {
  const auto header = read_at<Elf64_Ehdr>(file, 0);
  if (!std::equal(header.e_ident, header.e_ident + SELFMAG, ELFMAG) ||
      header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
      (header.e_type != ET_EXEC && header.e_type != ET_DYN))
    return std::nullopt;
  const auto section_at = [&](std::uint64_t index) {
    return read_at<Elf64_Shdr>(file, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  const Elf64_Shdr names = section_at(header.e_shstrndx);
  ElfFile elf{.is_for_this_cpu = header.e_machine == __ehdr_start.e_machine,
              .is_program = header.e_type == ET_EXEC};
  std::string symbols;
  Elf64_Shdr constants{};
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    const Elf64_Shdr section = section_at(i);
    if (section.sh_type == SHT_DYNAMIC) read_dynamic(file, section, section_at(section.sh_link), elf);
    if (section.sh_type == SHT_DYNSYM) symbols = start_of(file, section_at(section.sh_link));
    if (section.sh_type != SHT_PROGBITS) continue;
    const std::string name = text_at(file, names.sh_offset + section.sh_name, 16);
    if (name == ".interp") elf.interpreter = text_at(file, section.sh_offset, 4 * kKiB);
    if (name == ".nv_fatbin") read_fatbins(file, section, elf);
    if (name == ".rodata") constants = section;
    if (name.starts_with(".rodata") || name.starts_with(".data"))
      elf.data.emplace_back(section.sh_offset, section.sh_size);
  }
  if (names_dlopen(symbols)) elf.named_libraries = libraries_named_in(start_of(file, constants));
  // A program runs without its table of sections, and some vendors strip that.
  for (std::size_t i = 0; header.e_shnum == 0 && i < header.e_phnum; ++i) {
    const auto segment = read_at<Elf64_Phdr>(file, header.e_phoff + i * sizeof(Elf64_Phdr));
    if (segment.p_type == PT_INTERP) elf.interpreter = text_at(file, segment.p_offset, 4 * kKiB);
    if (segment.p_type == PT_INTERP) elf.is_program = true;
    if (segment.p_type == PT_LOAD) elf.data.emplace_back(segment.p_offset, segment.p_filesz);
  }
  return elf;
}

}  // namespace kiln::store
