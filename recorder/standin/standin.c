/* The stand-in: a libOpenCL that hands each call to the quirks layer and then to the recorder, on
 * its way to the real loader. It makes both work where the loader supports no layers. */
#include "recorder/standin/standin.h"

#include "format/api/vocabulary.h"
#include "recorder/layer/layer.h"

static union cltape_dispatch loader;
static cltape_layer_call_function *record, *apply_rules;
static atomic_bool is_open, is_recording_off;

/* This takes no lock, which could deadlock with the dynamic linker's. Threads that race here all
 * find the same functions. */
void cltape_standin_open(void)
{
    union cltape_dispatch found;
    void *library = cltape_libraries_open_loader();
    for (size_t id = 0; id < CLTAPE_SLOT_COUNT; id++)
        found.slots[id] = cltape_libraries_find(library, cltape_functions[id].name);
    cltape_dispatch_fill_missing(&found);
    loader = found;
    void *rules = cltape_libraries_open_quirks();
    apply_rules = (cltape_layer_call_function *)cltape_libraries_find(rules, "cltape_layer_call");
    record = (cltape_layer_call_function *)cltape_libraries_find(cltape_libraries_open_layer(),
                                                                 "cltape_layer_call");
    is_open = true;
}

void cltape_standin_stop_recording(void)
{
    is_recording_off = true;
}

static uint64_t pass_recorder(enum cltape_function_id id, uint64_t *words)
{
    return record && !is_recording_off ? record(id, &loader, words)
                                       : cltape_functions[id].invoke(loader.slots[id], words);
}

#define CLTAPE_ENTRY(identifier, name, ...)           \
    static CLTAPE_DEFINE_WRAPPER(record_##identifier, \
                                 pass_recorder(CLTAPE_ID_##identifier, words), __VA_ARGS__)
#include "format/api/dispatch.def"
#undef CLTAPE_ENTRY

static const union cltape_dispatch recorder = {
#define CLTAPE_ENTRY(identifier, ...) \
    .slots[CLTAPE_ID_##identifier] = (cltape_entry_point)record_##identifier,
#include "format/api/dispatch.def"
#undef CLTAPE_ENTRY
};

static uint64_t forward(enum cltape_function_id id, uint64_t *words)
{
    if (!is_open)
        cltape_standin_open();
    return apply_rules && !is_recording_off ? apply_rules(id, record ? &recorder : &loader, words)
                                            : pass_recorder(id, words);
}

CLTAPE_EXPORT const char cltape_is_stand_in = 1;

// NOLINTBEGIN(readability-redundant-declaration)
#define CLTAPE_ENTRY(identifier, name, ...)            \
    CLTAPE_EXPORT CLTAPE_PROTOTYPE(name, __VA_ARGS__); \
    CLTAPE_DEFINE_WRAPPER(name, forward(CLTAPE_ID_##identifier, words), __VA_ARGS__)
#include "format/api/dispatch.def"
#undef CLTAPE_ENTRY
// NOLINTEND(readability-redundant-declaration)
