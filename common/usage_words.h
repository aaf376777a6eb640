/* The words of a rule's `uses` condition, apart from the names of functions. Each is a way of using
 * OpenCL that some driver gets wrong. The model finds them in a trace, and rules name them. */
#pragma once

enum cltape_usage_kind {
    CLTAPE_USE_LAUNCHES,
    CLTAPE_USE_BUILDS,
    CLTAPE_USE_QUOTED_INCLUDES,
    CLTAPE_USE_STRUCT_ARGUMENTS,

    /* These may lie in blocks that a skimming reader passes by. */
    CLTAPE_USE_IMAGE_ARRAYS,
    CLTAPE_USE_IMAGES_FROM_BUFFERS,
    CLTAPE_USE_PADDED_IMAGES,
    CLTAPE_USE_WRITES_FROM_PENDING_READS,
    CLTAPE_USE_COUNT,
    CLTAPE_FIRST_UNSKIMMED_USE = CLTAPE_USE_IMAGE_ARRAYS,
};

static const char *const cltape_usage_words[CLTAPE_USE_COUNT] = {
    [CLTAPE_USE_LAUNCHES] = "launches",
    [CLTAPE_USE_BUILDS] = "builds",
    [CLTAPE_USE_QUOTED_INCLUDES] = "quoted_includes",
    [CLTAPE_USE_STRUCT_ARGUMENTS] = "struct_arguments",
    [CLTAPE_USE_IMAGE_ARRAYS] = "image_arrays",
    [CLTAPE_USE_IMAGES_FROM_BUFFERS] = "images_from_buffers",
    [CLTAPE_USE_PADDED_IMAGES] = "padded_images",
    [CLTAPE_USE_WRITES_FROM_PENDING_READS] = "writes_from_pending_reads",
};
