/* The quirks layer's first library; see live/host/entry.h. */
#include "format/call/settings.h"
#include "live/host/entry.h"
#include "live/system/libraries.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static const struct cltape_live_entry *_Atomic entry;

/* This takes no lock, which could deadlock with the dynamic linker's. */
static __attribute__((noinline)) const struct cltape_live_entry *
open_host(const union cltape_dispatch *loader, bool is_from_stand_in)
{
    static const struct cltape_live_entry idle;
    if (getenv(CLTAPE_NO_QUIRKS_VARIABLE)) {
        entry = &idle;
        return &idle;
    }
    struct cltape_error error;
    int program_errno = errno;
    char *path = cltape_live_path(CLTAPE_ACTIONS_FILE);
    cltape_live_open_function *open =
        (cltape_live_open_function *)cltape_live_load(path, "cltape_live_open", &error);
    if (!open)
        fprintf(stderr, "cltape: warning: no rule is applied: %s\n", error.message);
    free(path);
    entry = open ? open(loader, is_from_stand_in) : &idle;
    errno = program_errno;
    return entry;
}

static uint64_t take(enum cltape_function_id id, const union cltape_dispatch *loader,
                     uint64_t *words, bool is_from_stand_in)
{
    const struct cltape_live_entry *host = entry;
    if (!host)
        host = open_host(loader, is_from_stand_in);
    return host->is_wanted[id] ? host->call(id, loader->slots[id], words, is_from_stand_in)
                               : cltape_functions[id].invoke(loader->slots[id], words);
}

static void refuse_loader(void)
{
    fputs("cltape: warning: the program uses too many OpenCL loaders, and rules skip the later "
          "ones\n",
          stderr);
}

const struct cltape_layer cltape_layer = {"cltape quirks", take, refuse_loader};
