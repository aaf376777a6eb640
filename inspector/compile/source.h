/* A unit of OpenCL C, laid out as files for clang. */
#pragma once

#include "inspector/compile/tools.h"
#include "model/programs/inspector_request.h"

struct cltape_source;

/* Writes the unit's files into a new folder. `device` is a list of clang's arguments. */
struct cltape_source *cltape_source_create(const struct cltape_tools *tools,
                                           const struct cltape_value *unit,
                                           const struct cltape_value *device, const char *folder,
                                           struct cltape_error *error);

/* Accepts NULL. */
void cltape_source_destroy(struct cltape_source *source);

/* Compiles it without optimisation. `prelude` is a text that comes before all of the program's.
 * Drivers accept more than clang does at first, so this tries ever more lenient dialects. All later
 * calls begin with the one that worked in the first. */
LLVMModuleRef cltape_source_compile(struct cltape_source *source, const char *prelude,
                                    struct cltape_error *error);

/* Returns what the preprocessor makes of it. Free it. */
char *cltape_source_preprocess(struct cltape_source *source, const char *prelude,
                               struct cltape_error *error);

/* Returns the arguments with which libclang can parse that text, then NULL. Unref the array. */
GPtrArray *cltape_source_parser_arguments(const struct cltape_source *source);
