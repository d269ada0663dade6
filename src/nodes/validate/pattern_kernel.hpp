#pragma once

#include <cstdint>

namespace kiln::nodes {

constexpr std::uint32_t gpu_pattern(std::uint32_t index, std::uint32_t seed) {
  return (index * 2654435761U) ^ seed;
}

// fill(words, count, seed) writes gpu_pattern() to each word. The driver compiles PTX for whatever GPU it
// has, and takes this version from CUDA 10 on.
inline constexpr const char* kPatternKernel = R"(.version 6.3
.target sm_50
.address_size 64
.visible .entry fill(.param .u64 words, .param .u32 count, .param .u32 seed) {
  .reg .pred %past;
  .reg .u32 %block, %width, %lane, %index, %count, %seed, %value;
  .reg .u64 %base, %offset;
  mov.u32 %block, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %lane, %tid.x;
  mad.lo.u32 %index, %block, %width, %lane;
  ld.param.u32 %count, [count];
  setp.ge.u32 %past, %index, %count;
  @%past ret;
  ld.param.u32 %seed, [seed];
  mul.lo.u32 %value, %index, 2654435761;
  xor.b32 %value, %value, %seed;
  ld.param.u64 %base, [words];
  cvta.to.global.u64 %base, %base;
  mul.wide.u32 %offset, %index, 4;
  add.u64 %base, %base, %offset;
  st.global.u32 [%base], %value;
  ret;
}
)";

}  // namespace kiln::nodes
