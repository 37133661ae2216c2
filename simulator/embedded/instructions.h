// The instructions at which threads meet: atomics, barriers, shuffles and those of tensor cores. This is C,
// for one file to include.
#include <math.h>
#include <string.h>

#include "link.h"

#define TELL(address, bytes, kind) uir_sim.access(address, bytes, kind, __builtin_return_address(0))

// A GPU changes a byte by a compare-and-swap of the four around it. So that counts as a store only to the
// bytes that it changes. `flip` is the sign bit of a signed type.
unsigned long long uir_sim_atomic(void* address, size_t bytes, enum UirSimAtomic op, unsigned long long value,
                                  unsigned long long expected, unsigned long long flip) {
  const int may_leave_bytes = op == UIR_SIM_PEEK || op == UIR_SIM_CAS;
  TELL(address, may_leave_bytes && (size_t)address % bytes == 0 ? 1 : bytes,
       UIR_SIM_ATOMIC | (may_leave_bytes ? UIR_SIM_LOAD : UIR_SIM_STORE));
  const unsigned long long old = bytes == 4 ? *(unsigned*)address : *(unsigned long long*)address;
  const int is_less = (value ^ flip) < (old ^ flip);
  const unsigned long long results[] = {old,
                                        old == expected ? value : old,
                                        value,
                                        old + value,
                                        old & value,
                                        old | value,
                                        is_less ? value : old,
                                        is_less ? old : value};
  for (size_t byte = 0; may_leave_bytes && byte < bytes; byte++) {
    if (((old ^ results[op]) >> 8 * byte & 255) != 0)
      TELL((char*)address + byte, 1, UIR_SIM_ATOMIC | UIR_SIM_STORE);
  }
  if (bytes == 4) *(unsigned*)address = (unsigned)results[op];
  if (bytes == 8) *(unsigned long long*)address = results[op];
  return old;
}

void __syncthreads(void) { uir_sim.barrier(__builtin_return_address(0)); }

unsigned uir_sim_lane(void) {
  const struct UirSimIndex at = uir_sim.thread_index, size = uir_sim.block_size;
  return ((at.z * size.y + at.y) * size.x + at.x) % 32;
}

void uir_sim_shuffle(unsigned mask, void* value, size_t bytes, unsigned source) {
  struct UirSimOffer offer = {{0}};
  memmove(offer.words, value, bytes);
  memmove(value, uir_sim.exchange(mask, 1u << source, offer, __builtin_return_address(0))[source].words,
          bytes);
}

// Term k of a row or a column, which lies in a word of each of four lanes, and then in a later word of each.
static double term_of(const struct UirSimOffer* lanes, int early, int late, enum UirSimElement type, int k) {
  const int each = type <= UIR_SIM_u8 ? 4 : 2;
  const unsigned bits = lanes[k / each % 4].words[k < 4 * each ? early : late] >> k % each * 32 / each;
  if (each == 4) return type == UIR_SIM_s8 ? (signed char)bits : (unsigned char)bits;
  const int width = type == UIR_SIM_f16 ? 10 : 7, top = 0x7fff >> width;
  const int exponent = (bits & 0x7fff) >> width, fraction = bits & ((1 << width) - 1);
  const double size = exponent == top ? (fraction ? NAN : INFINITY)
                                      : ldexp(fraction + (exponent ? 1 << width : 0),
                                              (exponent ? exponent : 1) - top / 2 - width);
  return bits & 0x8000 ? -size : size;
}

static double cut_below(double value, int exponent) {
  return ldexp(trunc(ldexp(value, -exponent)), exponent);
}

// CUDA leaves the rounding open. This is what has been measured on an A100: the products are exact, eight at
// a time are cut to 25 bits of the largest term, and their sum to a float.
static float sum_of_eight(float total, const double* products) {
  double largest = fabs(total), sum = total;
  for (int k = 0; k < 8; k++) {
    largest = fmax(largest, fabs(products[k]));
    sum += products[k];
  }
  if (!isfinite(sum) || largest == 0) return (float)sum;
  sum = cut_below(total, ilogb(largest) - 24);
  for (int k = 0; k < 8; k++) sum += cut_below(products[k], ilogb(largest) - 24);
  return sum == 0 ? 0 : (float)cut_below(sum, ilogb(sum) - 23);
}

// mma.sync of shape m16n8k32 or m16n8k16. Lane 4g + q has the sums of rows g and g + 8 with columns 2q and 2q
// + 1. The four lanes from 4g on hold those rows, and column g.
void uir_sim_mma(enum UirSimElement left, enum UirSimElement right, void* const sums[4],
                 const unsigned words[6]) {
  struct UirSimOffer offer;
  memmove(offer.words, words, sizeof offer.words);
  const struct UirSimOffer* lanes = uir_sim.exchange(~0u, ~0u, offer, __builtin_return_address(0));
  const unsigned group = uir_sim_lane() / 4, quad = uir_sim_lane() % 4;
  const int terms = left <= UIR_SIM_u8 ? 32 : 16;
  for (int own = 0; own < 4; own++) {
    double products[32];
    for (int k = 0; k < terms; k++)
      products[k] = term_of(lanes + 4 * group, own / 2, 2 + own / 2, left, k) *
                    term_of(lanes + 4 * (2 * quad + own % 2), 4, 5, right, k);
    for (int k = 0; k < terms; k++) {
      if (terms == 32) *(unsigned*)sums[own] += (unsigned)(int)products[k];
      if (terms == 16 && k % 8 == 0) *(float*)sums[own] = sum_of_eight(*(float*)sums[own], products + k);
    }
  }
}
