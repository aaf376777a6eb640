/* The kernels of `record --deep=KERNELS`, as they travel from the command to the layer. */
#pragma once

enum {
    CLTAPE_MOST_NAMED_KERNELS = 64,
    CLTAPE_NAMED_KERNELS_SIZE = 16 << 10,
};

/* Each name ends with a NUL, and an empty one ends the list. */
struct cltape_named_kernels {
    char names[CLTAPE_NAMED_KERNELS_SIZE];
};
