#pragma once

namespace riffle {

#ifdef __x86_64__
template <auto loop>
[[gnu::target("avx2"), gnu::flatten]] auto run_with_avx2(const auto&... arguments) {
  return loop(arguments...);
}
#endif

/// Calls a function whose loops gain from wide vectors, as compiled for those where the processor
/// has them.
template <auto loop>
auto vectorised(const auto&... arguments) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return run_with_avx2<loop>(arguments...);
#endif
  return loop(arguments...);
}

}  // namespace riffle
