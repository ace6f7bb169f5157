/* The mask primitives for levels whose masks are vectors, with all bits set in a true lane. */

typedef Int64Vector Mask;

INLINE Mask compare_less(DoubleVector a, DoubleVector b) { return (Mask)(a < b); }
INLINE Mask compare_less_equal(DoubleVector a, DoubleVector b) { return (Mask)(a <= b); }
INLINE Mask compare_equal(DoubleVector a, DoubleVector b) { return (Mask)(a == b); }
INLINE Mask compare_less_int64(Int64Vector a, Int64Vector b) { return (Mask)(a < b); }
INLINE Int64Vector increment_lanes(Int64Vector counts, Mask mask) { return counts - mask; }

INLINE DoubleVector blend_lanes(Mask mask, DoubleVector if_true, DoubleVector if_false) {
    return (DoubleVector)((mask & (Int64Vector)if_true) | (~mask & (Int64Vector)if_false));
}
