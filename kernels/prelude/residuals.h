// Adding to a permute's `f32` target without losing small terms, for any number of collisions.
//
// Each addition works out its own rounding error. One that is tiny beside its term is dropped, which in all costs a sum
// of one sign at most 2^-14 of itself. Any other goes to the target's residual, and from there back into the target
// once it has grown to a few units in the last place. So no pass has to follow, and a target with one term gets the
// plain sum.
//
// FOR_EACH_SUM(X) gives X(field, target array, number) for the FLOAT_SUMS fields that are such sums.

// `words` starts as zeros. It has a residual for each sum of each target or, if there are `slots`, is a hash table of
// that many pairs of a key and a residual. It is null if no target gets enough terms to need one.
typedef struct {
  GLOBAL u32* words;
  i64 slots;
} Residuals;

DEVICE GLOBAL f32* residual_of(Residuals residuals, i64 sum) {
  if (residuals.slots == 0) return (GLOBAL f32*)residuals.words + sum;
  const u32 key = (u32)sum + 1;
  for (i64 slot = (u64)(key * 0x9e3779b1u) * residuals.slots >> 32;; slot = slot + 1 < residuals.slots ? slot + 1 : 0) {
    const u32 seen = COMPARE_AND_SWAP(u32, GLOBAL, residuals.words + 2 * slot, 0u, key);
    if (seen == 0 || seen == key) return (GLOBAL f32*)residuals.words + 2 * slot + 1;
  }
}

// Follows the addition of `term` to `place`, which held `old`. The error is exact wherever it matters, since `old` is
// then the greater operand (Dekker, 1971).
DEVICE void keep_rounding_error(GLOBAL f32* place, f32 old, f32 term, Residuals residuals, i64 sum) {
  f32 error = term - (old + term - old);
  if (!(fabs(error) > 0x1p-14f * fabs(term)) || !residuals.words) return;
  GLOBAL f32* const residual = residual_of(residuals, sum);
  while (fabs(error) > 0 && fabs(error) < fabs(old) &&
         fabs(fetch_add(residual, error) + error) > 0x1p-22f * fabs(old)) {
    term = exchange(residual, 0.0f);
    old = fetch_add(place, term);
    error = term - (old + term - old);
  }
}
