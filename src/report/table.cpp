#include "report/table.hpp"

namespace kiln::report {

std::string aligned(const std::vector<Strings>& rows, const std::string& indent) {
  const auto width_of = [](const std::string& cell) -> std::size_t {
    return std::count_if(cell.begin(), cell.end(), [](unsigned char c) { return (c & 0xc0) != 0x80; });
  };
  std::map<std::size_t, std::size_t> widths;
  for (const auto& row : rows) {
    // A row's last cell may run on without widening its column.
    for (std::size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line = indent;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += row[i];
      if (i + 1 < row.size()) line.append(widths[i] - width_of(row[i]) + 2, ' ');
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

}  // namespace kiln::report
