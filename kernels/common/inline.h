/* For a function with arguments that are constant at each call, such as a kernel's type. */
#ifndef COMMON_INLINE_H
#define COMMON_INLINE_H

#define INLINE static inline __attribute__((always_inline))

#endif
