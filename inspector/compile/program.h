/* All the units of a request, which are compiled and linked together. */
#pragma once

#include "inspector/compile/source.h"

typedef struct cltape_linked_program {
    const struct cltape_tools *tools;
    const struct cltape_value *units;
    GPtrArray *sources; /* a cltape_source for each unit; NULL for one of SPIR-V */
} cltape_linked_program;

struct cltape_linked_program *cltape_linked_program_create(const struct cltape_tools *tools,
                                                           const struct cltape_value *request,
                                                           struct cltape_error *error);
void cltape_linked_program_destroy(struct cltape_linked_program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_linked_program, cltape_linked_program_destroy)

/* Returns one module with all the units. `prelude` comes before each source. */
LLVMModuleRef cltape_linked_program_compile(const struct cltape_linked_program *program,
                                            const char *prelude, struct cltape_error *error);
