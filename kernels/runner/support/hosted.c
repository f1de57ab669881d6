/* Linked when the backend uses libc. */
#include <stdio.h>

/* What a kernel prints must arrive with its own case, even if it then crashes. */
__attribute__((constructor(102))) static void unbuffer_output(void) {
    setvbuf(stdout, NULL, _IONBF, 0);
}
