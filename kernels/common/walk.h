/* A walk through two arrays at once, each with its own strides. A stride of 0 repeats elements,
 * which is how an input broadcasts and how an output gathers a reduction.
 *
 * Add the axes, take out those that the inner loops handle, and visit the rest:
 *
 *     const walk_axis row = take_axis(&w, 0);
 *     do copy(to + w.b, from + w.a, row.length); while (advance(&w));
 *
 * There is always a first position, so an empty tensor is for the caller to notice. */
#ifndef COMMON_WALK_H
#define COMMON_WALK_H

#include "optest.h"

typedef struct {
    size_t length, a, b; /* a and b are the strides, in elements */
} walk_axis;

typedef struct {
    size_t a, b; /* the current offsets */
    int rank;
    walk_axis axes[OPTEST_MAX_RANK]; /* innermost first */
    size_t index[OPTEST_MAX_RANK];
} walk;

/* Adds an axis outside the others. One that carries on from the last in both arrays joins it, so
 * that inner loops are as long as they can be. */
static inline void add_axis(walk *w, size_t length, size_t a, size_t b) {
    if (length == 1) return;
    walk_axis *last = w->rank > 0 ? &w->axes[w->rank - 1] : NULL;
    if (last && a == last->a * last->length && b == last->b * last->length) {
        last->length *= length;
    } else {
        w->axes[w->rank++] = (walk_axis){length, a, b};
    }
}

/* Removes an axis from the walk. Past the last one, all have length 1. */
static inline walk_axis take_axis(walk *w, int position) {
    if (position >= w->rank) return (walk_axis){1, 1, 1};
    const walk_axis taken = w->axes[position];
    w->rank--;
    for (int i = position; i < w->rank; i++) w->axes[i] = w->axes[i + 1];
    return taken;
}

/* False after the last position. */
static inline bool advance(walk *w) {
    for (int i = 0; i < w->rank; i++) {
        const walk_axis axis = w->axes[i];
        w->a += axis.a;
        w->b += axis.b;
        if (++w->index[i] < axis.length) return true;
        w->index[i] = 0;
        w->a -= axis.a * axis.length;
        w->b -= axis.b * axis.length;
    }
    return false;
}

#endif
