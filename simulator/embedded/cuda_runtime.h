// As much of CUDA as emitted files use, for a CPU. Every call is synchronous. One that a GPU would refuse
// stops the simulation with a message, so all of them return cudaSuccess.
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "link.h"

extern "C" {
extern UirSimLink uir_sim;
void __syncthreads();
void* uir_sim_memcpy(void* to, const void* from, size_t bytes);
void* uir_sim_memset(void* to, int byte, size_t bytes);
unsigned long long uir_sim_atomic(void* address, size_t bytes, UirSimAtomic op, unsigned long long value,
                                  unsigned long long expected, unsigned long long flip);
unsigned uir_sim_lane();
void uir_sim_shuffle(unsigned mask, void* value, size_t bytes, unsigned source);
void uir_sim_mma(UirSimElement left, UirSimElement right, void* const sums[4], const unsigned words[6]);
}

#define __global__
#define __device__
#define __host__
#define __constant__
// Even at -O0, so that each call has accesses of its own: a request is known by the address of its code.
#define __forceinline__ inline __attribute__((always_inline))
#define __noinline__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define memcpy uir_sim_memcpy
#define memset uir_sim_memset

// These turn `extern __shared__ unsigned char uir_shared[]` into a pointer to an array, which the simulator
// sets. It is declared twice: the first time gives it the same symbol in any namespace.
#define __shared__                                            \
  unsigned char(*uir_sim_shared)[] __asm__("uir_sim_shared"); \
  extern
#define uir_shared (*uir_sim_shared)

#define threadIdx (uir_sim.thread_index)
#define blockIdx (uir_sim.block_index)
#define blockDim (uir_sim.block_size)
#define gridDim (uir_sim.grid_size)
constexpr int warpSize = 32;

#define UIR_SIM_VECTORS(name, T)                               \
  struct alignas(2 * sizeof(T)) name##2 {                      \
    T x, y;                                                    \
  };                                                           \
  struct alignas(sizeof(T) < 8 ? 4 * sizeof(T) : 16) name##4 { \
    T x, y, z, w;                                              \
  };                                                           \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }   \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
UIR_SIM_VECTORS(char, signed char)
UIR_SIM_VECTORS(uchar, unsigned char)
UIR_SIM_VECTORS(short, short)
UIR_SIM_VECTORS(ushort, unsigned short)
UIR_SIM_VECTORS(int, int)
UIR_SIM_VECTORS(uint, unsigned)
UIR_SIM_VECTORS(longlong, long long)
UIR_SIM_VECTORS(ulonglong, unsigned long long)
UIR_SIM_VECTORS(float, float)
UIR_SIM_VECTORS(double, double)

template <class T>
T __ldg(const T* address) {
  return *address;
}

#define UIR_SIM_ATOMIC_OP(name, op, T, Bits)                                                              \
  __forceinline__ T name(T* address, T value) {                                                           \
    return (T)(uir_sim_atomic(address, sizeof(T), op, Bits(value), 0, (T)-1 < 0 ? ~Bits(0) / 2 + 1 : 0)); \
  }
#define UIR_SIM_ATOMICS(T, Bits)                                                                 \
  UIR_SIM_ATOMIC_OP(atomicExch, UIR_SIM_EXCH, T, Bits)                                           \
  UIR_SIM_ATOMIC_OP(atomicAdd, UIR_SIM_ADD, T, Bits)                                             \
  UIR_SIM_ATOMIC_OP(atomicAnd, UIR_SIM_AND, T, Bits)                                             \
  UIR_SIM_ATOMIC_OP(atomicOr, UIR_SIM_OR, T, Bits)                                               \
  UIR_SIM_ATOMIC_OP(atomicMin, UIR_SIM_MIN, T, Bits)                                             \
  UIR_SIM_ATOMIC_OP(atomicMax, UIR_SIM_MAX, T, Bits)                                             \
  __forceinline__ T atomicCAS(T* address, T expected, T value) {                                 \
    return (T)(uir_sim_atomic(address, sizeof(T), UIR_SIM_CAS, Bits(value), Bits(expected), 0)); \
  }                                                                                              \
  __forceinline__ T __ldcv(const T* address) {                                                   \
    return (T)(uir_sim_atomic((T*)address, sizeof(T), UIR_SIM_PEEK, 0, 0, 0));                   \
  }
UIR_SIM_ATOMICS(int, unsigned)
UIR_SIM_ATOMICS(unsigned, unsigned)
UIR_SIM_ATOMICS(long long, uint64_t)
UIR_SIM_ATOMICS(unsigned long long, uint64_t)

// A warp is cut into parts of `width` lanes. A lane whose source would be in a later part, or for `up` in an
// earlier one, keeps its own value.
#define UIR_SIM_SHUFFLE(name, source)                                                \
  template <class T>                                                                 \
  __forceinline__ T name(unsigned mask, T value, int by, int width = 32) {           \
    const int lane = uir_sim_lane(), first = lane / width * width, from = source;    \
    uir_sim_shuffle(mask, &value, sizeof value, from < first + width ? from : lane); \
    return value;                                                                    \
  }
UIR_SIM_SHUFFLE(__shfl_sync, first + (by & (width - 1)))
UIR_SIM_SHUFFLE(__shfl_up_sync, lane - by < first ? lane : lane - by)
UIR_SIM_SHUFFLE(__shfl_down_sync, lane + by)
UIR_SIM_SHUFFLE(__shfl_xor_sync, lane ^ (by & 31))

// Stands for the assembly of mma.sync, with the types as it spells them.
#define UIR_SIM_MMA(left, right, c0, c1, c2, c3, ...)          \
  do {                                                         \
    void* const sums[] = {&c0, &c1, &c2, &c3};                 \
    const unsigned words[] = {__VA_ARGS__};                    \
    uir_sim_mma(UIR_SIM_##left, UIR_SIM_##right, sums, words); \
  } while (false)

// Arithmetic. The file is compiled with no contraction, so each operator rounds once.
#define UIR_SIM_ARITHMETIC(letter, T, suffix)                   \
  inline T __##letter##add_rn(T a, T b) { return a + b; }       \
  inline T __##letter##sub_rn(T a, T b) { return a - b; }       \
  inline T __##letter##mul_rn(T a, T b) { return a * b; }       \
  inline T __##letter##div_rn(T a, T b) { return a / b; }       \
  inline T __##letter##rcp_rn(T a) { return 1 / a; }            \
  inline T __##letter##sqrt_rn(T a) { return sqrt##suffix(a); } \
  inline T __fma##suffix##_rn(T a, T b, T c) { return fma##suffix(a, b, c); }
UIR_SIM_ARITHMETIC(f, float, f)
UIR_SIM_ARITHMETIC(d, double, )

#define UIR_SIM_BITS(name, From, To) \
  inline To name(From value) { return __builtin_bit_cast(To, value); }
UIR_SIM_BITS(__float_as_uint, float, unsigned)
UIR_SIM_BITS(__float_as_int, float, int)
UIR_SIM_BITS(__uint_as_float, unsigned, float)
UIR_SIM_BITS(__int_as_float, int, float)
UIR_SIM_BITS(__double_as_longlong, double, long long)
UIR_SIM_BITS(__longlong_as_double, long long, double)

// A GPU saturates. It turns NaN into 0 if both types have 32 bits, and otherwise into the top bit alone.
template <class Int, class Float>
Int uir_sim_saturated(Float whole) {
  constexpr Int top = Int(1ull << (8 * sizeof(Int) - 1));
  constexpr Int least = top < 0 ? top : 0;
  constexpr Int most = ~least;
  if (whole != whole) return sizeof(Int) + sizeof(Float) == 8 ? 0 : top;
  return whole <= Float(least) ? least : whole >= Float(most) ? most : Int(whole);
}

#define UIR_SIM_CONVERSIONS(name, Int, Float, suffix)                                                  \
  inline Float __##name##2##Float##_rn(Int a) { return Float(a); }                                     \
  inline Int __##Float##2##name##_rn(Float a) { return uir_sim_saturated<Int>(nearbyint##suffix(a)); } \
  inline Int __##Float##2##name##_rz(Float a) { return uir_sim_saturated<Int>(trunc##suffix(a)); }     \
  inline Int __##Float##2##name##_rd(Float a) { return uir_sim_saturated<Int>(floor##suffix(a)); }     \
  inline Int __##Float##2##name##_ru(Float a) { return uir_sim_saturated<Int>(ceil##suffix(a)); }
#define UIR_SIM_INTEGER(name, Int)                       \
  UIR_SIM_CONVERSIONS(name, Int, float, f)               \
  UIR_SIM_CONVERSIONS(name, Int, double, )               \
  inline Int min(Int a, Int b) { return a < b ? a : b; } \
  inline Int max(Int a, Int b) { return a < b ? b : a; }
UIR_SIM_INTEGER(int, int)
UIR_SIM_INTEGER(uint, unsigned)
UIR_SIM_INTEGER(ll, long long)
UIR_SIM_INTEGER(ull, unsigned long long)
inline float __double2float_rn(double a) { return float(a); }

// The runtime.
enum cudaError_t {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInvalidConfiguration = 9,
  cudaErrorInvalidPitchValue = 12,
  cudaErrorMisalignedAddress = 716,
  cudaErrorNotSupported = 801,
};
enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault,
};
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize = 8 };
using cudaStream_t = struct CUstream_st*;

struct dim3 : UirSimIndex {
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : UirSimIndex{x, y, z} {}
};

inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
inline const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaSuccess ? "no error" : "error";
}

template <class T>
cudaError_t cudaMalloc(T** address, size_t bytes) {
  *address = static_cast<T*>(uir_sim.allocate(bytes));
  return cudaSuccess;
}
template <class T>
cudaError_t cudaMallocAsync(T** address, size_t bytes, cudaStream_t) {
  return cudaMalloc(address, bytes);
}
inline cudaError_t cudaFree(void* address) {
  uir_sim.release(address);
  return cudaSuccess;
}
inline cudaError_t cudaFreeAsync(void* address, cudaStream_t) { return cudaFree(address); }

inline cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  uir_sim.copy(to, from, bytes, kind);
  return cudaSuccess;
}
inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                                   cudaStream_t = nullptr) {
  return cudaMemcpy(to, from, bytes, kind);
}
inline cudaError_t cudaMemset(void* to, int byte, size_t bytes) {
  uir_sim.fill(to, byte, bytes);
  return cudaSuccess;
}
inline cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes, cudaStream_t = nullptr) {
  return cudaMemset(to, byte, bytes);
}

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel* kernel, cudaFuncAttribute, int bytes) {
  uir_sim.allow_shared(reinterpret_cast<const void*>(kernel), bytes);
  return cudaSuccess;
}

// Binds one argument at a time to `call`, by value as a launch does, and launches when there are no more.
template <class... Params>
struct UirSimBinder {
  template <class Call>
  static void launch(UirSimLaunch& launch, void**, Call call) {
    launch.run_thread = [](const void* bound) { (*static_cast<const Call*>(bound))(); };
    launch.arguments = &call;
    launch.argument_bytes = sizeof call;
    uir_sim.launch(&launch);
  }
};
template <class First, class... Rest>
struct UirSimBinder<First, Rest...> {
  template <class Call>
  static void launch(UirSimLaunch& launch, void** arguments, Call call) {
    const First first = *static_cast<First*>(arguments[0]);
    UirSimBinder<Rest...>::launch(launch, arguments + 1,
                                  [call, first](Rest... rest) { call(first, rest...); });
  }
};

template <class... Params>
cudaError_t cudaLaunchKernel(void (*kernel)(Params...), dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes = 0, cudaStream_t = nullptr) {
  UirSimLaunch launch = {reinterpret_cast<const void*>(kernel), grid, block, shared_bytes};
  UirSimBinder<Params...>::launch(launch, arguments, kernel);
  return cudaSuccess;
}
