#include "recorder/capture/extensions.h"

#include "format/api/trampolines.h"
#include "recorder/capture/capture.h"
#include "recorder/capture/objects/identities.h"
#include "recorder/capture/process.h"

#include <stdio.h>
#include <string.h>

static uint64_t call_bound(struct cltape_binding *binding, uint64_t *words)
{
    const struct cltape_function *function = binding->function;
    if (!function) {
        if (binding->noted_generation != cltape_generation() &&
            cltape_capture_note_gap(binding->name,
                                    "is an extension function that cltape does not know"))
            binding->noted_generation = cltape_generation();
        return cltape_invoke_unknown(binding->target, words);
    }
    return cltape_capture_call(function, binding->target, binding->driver, words);
}

/* Returns NULL for a function that the table lacks, or whose signature depends on an extension
 * version that the driver does not state. */
static const struct cltape_function *find_signature(struct cltape_capture *capture,
                                                    const char *name)
{
    const struct cltape_function *function = cltape_function_find(name);
    if (!function || !cltape_function_older(function))
        return function;
    void *platform =
        CLTAPE_HAS(capture->call.function, platform) ? CLTAPE_RAW(capture, platform) : NULL;
    cl_version version = cltape_devices_command_buffer_version(capture->driver, platform);
    return version ? cltape_function_revision(function, version) : NULL;
}

static bool is_about_the_loader(const char *name)
{
    return strcmp(name, "clGetICDLoaderInfoOCLICD") == 0 ||
           strncmp(name, "clIcd", strlen("clIcd")) == 0;
}

void cltape_extensions_after_lookup(struct cltape_capture *capture)
{
    const char *name = cltape_value_text(CLTAPE_ARG(&capture->call, func_name));
    if (!capture->result || is_about_the_loader(name))
        return;
    struct cltape_binding binding = {call_bound, find_signature(capture, name),
                                     cltape_entry_point_of(cltape_pointer(capture->result)),
                                     .driver = capture->driver};
    snprintf(binding.name, sizeof binding.name, "%s", name);
    cltape_state_lock();
    cltape_entry_point trampoline = cltape_trampoline_bind(&binding);
    cltape_state_unlock();
    if (trampoline)
        capture->result = (uintptr_t)trampoline;
    else
        cltape_emit_note(CLTAPE_NOTE_GAP, "%s was one extension function too many to wrap", name);
}
