/* What a trace may hold. The writer stays within these, and the reader refuses what does not.
 * docs/security.md lists them for users. Lowering one would shut out existing traces. */
#pragma once

enum {
    CLTAPE_LARGEST_BLOCK = 64 << 20,
    CLTAPE_LARGEST_CHUNK_BLOCK = 8 << 20,

    /* These limit what one byte of a block's payload may expand to. The writer pads a block that
     * compresses better. */
    CLTAPE_MOST_RECORDS_PER_BYTE = 4,
    CLTAPE_RECORD_EXPANSION = 256,
    CLTAPE_CHUNK_EXPANSION = 4096,

    CLTAPE_DEEPEST_LIST = 8,
    CLTAPE_LARGEST_RECORD = 256 << 20, /* as cltape_value_weight counts */
    CLTAPE_MOST_OPEN_CALLS = 8192,
    CLTAPE_HEAVIEST_OPEN_CALLS = 512 << 20, /* their ENTER records together */
    CLTAPE_MOST_DEVICES = 1024,             /* without sub-devices */

    /* Sources, binaries and arguments are unpacked again for each record that names them. Their
     * total may reach the first number, plus the second for each byte of the file read so far. */
    CLTAPE_FREE_UNPACKING = 512 << 20,
    CLTAPE_UNPACKING_PER_BYTE = 65536,
};
