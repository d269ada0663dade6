#include "store/contents/zip.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "store/contents/bytes_at.hpp"

namespace kiln::store {
namespace {

// Little-endian, with zeros where `bytes` has ended.
std::size_t number_at(const std::string& bytes, std::size_t offset, std::size_t width) {
  std::size_t number = 0;
  for (std::size_t i = 0; i < width && offset + i < bytes.size(); ++i)
    number |= std::size_t{static_cast<unsigned char>(bytes[offset + i])} << (8 * i);
  return number;
}

std::string inflated(std::string packed, std::size_t longest) {
  std::string text(longest, '\0');
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) return "";
  stream.next_in = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  stream.next_out = reinterpret_cast<Bytef*>(text.data());
  stream.avail_out = static_cast<uInt>(text.size());
  inflate(&stream, Z_SYNC_FLUSH);
  text.resize(stream.total_out);
  inflateEnd(&stream);
  return text;
}

}  // namespace

// The offsets are those of PKWARE's APPNOTE.TXT, section 4.3.
StringMap zip_members(const fs::path& archive, const Pattern& wanted, Bytes longest) {
  const Fd file(open(archive.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  const std::size_t size = std::max<off_t>(lseek(file.get(), 0, SEEK_END), 0);
  const std::size_t tail_start = size - std::min<std::size_t>(size, 65 * kKiB);
  const std::string tail = bytes_at(file, tail_start, size - tail_start);
  const std::size_t end = tail.rfind("PK\5\6");
  if (end == tail.npos) return {};
  const std::size_t list_size = number_at(tail, end + 12, 4);
  const std::size_t list_offset = number_at(tail, end + 16, 4);
  if (list_offset + list_size > tail_start + end || list_size > 64 * kMiB) return {};
  const std::size_t start = tail_start + end - list_size - list_offset;  // a script may stand before it
  const std::string list = bytes_at(file, start + list_offset, list_size);

  StringMap members;
  for (std::size_t at = 0; at + 46 <= list.size() && list.compare(at, 4, "PK\1\2") == 0;
       at += 46 + number_at(list, at + 28, 2) + number_at(list, at + 30, 2) + number_at(list, at + 32, 2)) {
    const std::string name = list.substr(at + 46, number_at(list, at + 28, 2));
    if (!wanted.found_in(name)) continue;
    const std::size_t place = start + number_at(list, at + 42, 4);
    const std::string header = bytes_at(file, place, 30);
    std::string data = bytes_at(file, place + 30 + number_at(header, 26, 2) + number_at(header, 28, 2),
                                std::min<std::size_t>(number_at(list, at + 20, 4), longest));
    const std::size_t method = number_at(list, at + 10, 2);
    if (method == Z_DEFLATED) data = inflated(std::move(data), longest);
    if ((method == 0 || method == Z_DEFLATED) && !data.empty()) members[name] = std::move(data);
  }
  return members;
}

}  // namespace kiln::store
