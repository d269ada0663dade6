#pragma once

#include <fmt/core.h>

#include <string>

namespace kiln::nodes {

// multiply(a, b, c, n) adds the transpose of a, times b, to c. All are n by n floats, and n is a multiple of
// 4. Each thread keeps a tile of 4 by 4 in its registers, so it takes n * n / 16 threads.
inline std::string product_kernel() {
  // `line` has {0} for the row of the tile, {1} for the column, {2} for their element and {3} for its offset.
  const auto for_tile = [](int rows, const char* line) {
    std::string lines;
    for (int i = 0; i < 4 * rows; ++i)
      lines += fmt::vformat(line, fmt::make_format_args(i / 4, i % 4, i, i % 4 * 4));
    return lines;
  };
  const auto for_rows_of_c = [](const char* line) {
    std::string lines = "  mov.u64 %at, %c;\n";
    for (int i = 0; i < 16; ++i)
      lines += fmt::vformat(line, fmt::make_format_args(i, i % 4 * 4)) +
               (i % 4 == 3 ? "  add.u64 %at, %at, %pitch;\n" : "");
    return lines;
  };
  return R"(.version 6.3
.target sm_50
.address_size 64
.visible .entry multiply(.param .u64 a, .param .u64 b, .param .u64 c, .param .u32 n) {
  .reg .pred %stop;
  .reg .u32 %block, %width, %lane, %index, %n, %tiles, %row, %column, %k;
  .reg .u64 %a, %b, %c, %at, %pitch;
  .reg .f32 %x<4>, %y<4>, %sum<16>;
  mov.u32 %block, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %lane, %tid.x;
  mad.lo.u32 %index, %block, %width, %lane;
  ld.param.u32 %n, [n];
  div.u32 %tiles, %n, 4;
  div.u32 %row, %index, %tiles;
  rem.u32 %column, %index, %tiles;
  setp.ge.u32 %stop, %row, %tiles;
  @%stop ret;
  mul.wide.u32 %pitch, %n, 4;
  ld.param.u64 %a, [a];
  ld.param.u64 %b, [b];
  ld.param.u64 %c, [c];
  cvta.to.global.u64 %a, %a;
  cvta.to.global.u64 %b, %b;
  cvta.to.global.u64 %c, %c;
  mad.wide.u32 %a, %row, 16, %a;
  mad.wide.u32 %b, %column, 16, %b;
  mad.lo.u32 %index, %row, %n, %column;
  mad.wide.u32 %c, %index, 16, %c;
  mov.u32 %k, 0;
)" + for_rows_of_c("  ld.global.f32 %sum{0}, [%at+{1}];\n") +
         "next:\n" + for_tile(1, "  ld.global.f32 %x{1}, [%a+{3}];\n  ld.global.f32 %y{1}, [%b+{3}];\n") +
         for_tile(4, "  fma.rn.f32 %sum{2}, %x{0}, %y{1}, %sum{2};\n") + R"(  add.u64 %a, %a, %pitch;
  add.u64 %b, %b, %pitch;
  add.u32 %k, %k, 1;
  setp.lt.u32 %stop, %k, %n;
  @%stop bra next;
)" + for_rows_of_c("  st.global.f32 [%at+{1}], %sum{0};\n") +
         "  ret;\n}\n";
}

}  // namespace kiln::nodes
