/* What the fuzzers share. Their inputs are ordinary files, so a finding can be given to cltape. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* libFuzzer's interface. */
int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

/* The path of a file in memory that now holds these bytes. */
const char *fuzz_file(const uint8_t *bytes, size_t size);

/* A path in a folder that is removed at exit. Free it. */
char *fuzz_path(const char *name);

/* Each changes a trace and mends its checksums: one a block's bytes, the other some records. */
size_t fuzz_mutate_block(uint8_t *bytes, size_t size, size_t room, unsigned seed);
size_t fuzz_mutate_records(uint8_t *bytes, size_t size, size_t room, unsigned seed);
