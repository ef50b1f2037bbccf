#include "kernels/layouts/values.cuh"

constexpr unsigned NO_TABLE = 1U << CODEC_constant | 1U << CODEC_dictionary;

DEVICE bool same_bits(double a, double b) { return __double_as_longlong(a) == __double_as_longlong(b); }

DEVICE unsigned codecs_ruled_out(const csr_matrix &csr, const value_bits &value) {
  unsigned unfit = value.part[1] ? 1U << CODEC_integer : 0;
  for (const uint64_t bits : value.part) {
    const double part = part_value(bits, csr.part_bytes);
    if (!(part >= INT16_MIN && part <= INT16_MAX && same_bits(int(part), part))) unfit |= 1U << CODEC_integer;
    if (csr.part_bytes == 8 ? part != part || !same_bits(float(part), part) : bits % (1U << 16) != 0)
      unfit |= 1U << CODEC_halved;
  }
  return unfit;
}

/* Adds a value to a table unless it is there, and returns false if there are too many. */
DEVICE bool remember(const csr_matrix &csr, unsigned long long *slots, unsigned *distinct, int64_t position) {
  const value_bits value = value_at(csr, position);
  for (unsigned slot = home_slot(value);; slot = (slot + 1) % VALUE_SLOTS) {
    const unsigned long long held = atomicCAS(&slots[slot], 0ULL, (unsigned long long)position + 1);
    if (!held) return atomicAdd(distinct, 1U) < DICTIONARY_ENTRIES;
    if (value_at(csr, int64_t(held - 1)) == value) return true;
    if (atomicOr(distinct, 0U) > DICTIONARY_ENTRIES) return false;
  }
}

DEVICE bool is_known(const csr_matrix &csr, const unsigned long long *slots, const value_bits &value) {
  for (unsigned slot = home_slot(value); slots[slot]; slot = (slot + 1) % VALUE_SLOTS)
    if (value_at(csr, int64_t(slots[slot] - 1)) == value) return true;
  return false;
}

/* Each block gathers its own distinct values and then merges them, so that few atomics leave the block. */
KERNEL(values_survey, ENCODER_THREADS, 1, const GRID_CONSTANT values_view a) {
  constexpr int EACH = 8;
  constexpr unsigned ONLY_PLAIN = (1U << CODEC_plain) - 1;
  __shared__ unsigned long long slots[VALUE_SLOTS];
  __shared__ value_counts own;
  for (int i = thread_in_block(); i < VALUE_SLOTS; i += ENCODER_THREADS) slots[i] = 0;
  if (thread_in_block() == 0) own = {};
  __syncthreads();

  unsigned unfit = 0;
  for (int64_t first = int64_t(blockIdx.x) * ENCODER_THREADS * EACH; first < a.csr.nnz && unfit != ONLY_PLAIN;
       first += grid_threads() * EACH) {
    const auto position = [&](int k) {
      return smaller(first + k * ENCODER_THREADS + thread_in_block(), a.csr.nnz - 1);
    };
    value_bits values[EACH];
    unsigned found = unfit, fresh = 0;
#pragma unroll
    for (int k = 0; k < EACH; k++) values[k] = value_at(a.csr, position(k));
#pragma unroll
    for (int k = 0; k < EACH; k++) {
      if (k && values[k] == values[k - 1]) continue;
      found |= codecs_ruled_out(a.csr, values[k]);
      if (!(found & NO_TABLE) && !is_known(a.csr, slots, values[k])) fresh |= 1U << k;
    }
    if (!__syncthreads_or(fresh || found != unfit)) continue;
    for (; fresh && !(found & NO_TABLE); fresh &= fresh - 1)
      if (!remember(a.csr, slots, &own.distinct, position(first_lane(fresh)))) found |= NO_TABLE;
    if (found != unfit) atomicOr(&own.unfit, found);
    __syncthreads();
    unfit = own.unfit;
  }

  value_survey &all = *a.survey;
  for (int i = thread_in_block(); i < VALUE_SLOTS && !(unfit & NO_TABLE); i += ENCODER_THREADS)
    if (slots[i] && !remember(a.csr, all.slots, &all.counts.distinct, int64_t(slots[i] - 1))) {
      atomicOr(&all.counts.unfit, NO_TABLE);
      return;
    }
  if (thread_in_block() == 0) atomicOr(&all.counts.unfit, unfit);
}

/* One block numbers the distinct values. Which value gets which code changes no result. */
KERNEL(values_table, VALUE_SLOTS, 1, const GRID_CONSTANT values_view a) {
  const unsigned long long held = a.survey->slots[thread_in_block()];
  const int code = block_sum(int(held != 0)).before;
  if (!held) return;
  const value_bits value = value_at(a.csr, int64_t(held - 1));
  a.survey->codes[thread_in_block()] = uint8_t(code);
  a.survey->entries[code] = value;
  store_parts(a.stored, code, value, a.csr.parts, a.csr.part_bytes);
}

/* A thread stores one lane's values. */
KERNEL(values_store, ENCODER_THREADS, 1, const GRID_CONSTANT values_view a) {
  const int64_t lane = thread_in_grid();
  if (lane >= a.lanes) return;
  const int bytes = stored_bytes(a.codec, a.csr.parts * a.csr.part_bytes);
  for (int slot = 0, k = 0; slot < a.lane_slots; slot++) {
    const int64_t i = lane * a.lane_slots + slot, source = a.sources.data ? at(a.sources, i) : i;
    for (int j = 0; j < a.run; j++, k++)
      store_value(a, place_in_shares(lane, k, a.lane_slots * a.run, bytes),
                  source == NO_ENTRY ? source : source + j);
  }
}
