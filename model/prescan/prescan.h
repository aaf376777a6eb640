/* All that a replay must know of a trace in advance, gathered in a pass of its own. That pass also
 * finds any damage, which would otherwise be blamed on the driver.
 *
 * Every replay pays for it, so it runs few of the state's trackers and keeps little for each call.
 * A pointer that is added here must be named in archive.c too. */
#pragma once

#include "common/archive.h"
#include "common/extents.h"
#include "format/trace/reader.h"
#include "model/calls/calls.h"
#include "model/prescan/lifetimes.h"
#include "model/prescan/needs.h"
#include "model/prescan/usage.h"
#include "model/programs/program_table.h"

struct cltape_recorded_device {
    cltape_id id, platform;
    struct cltape_value info, platform_info;
    struct cltape_value reference_info, reference_platform_info; /* of the outputs' device */
    bool is_used; /* by a context, itself or through a sub-device */
};

/* What `bless` knew of the run that gave the trace's results, beyond what a recorder can. */
struct cltape_blessing {
    bool is_present;
    bool fills; /* it filled new objects: with zeroes, unless `has_noise` */
    bool has_noise;
    GBytes *printed; /* by the kernels; NULL if it was too much to keep */
};

/* What a trace holds of the options and rules that it was recorded or blessed with. */
struct cltape_stored_changes {
    /* The build options that the recorded program did not give. NULL unless programs were changed,
     * whose recorded binaries are then out of date. */
    GString *options;
    GString *rules;     /* as in a rule file; or NULL */
    GString *edits;     /* cltape_rule_hash_edits of each rule that changed the calls; or NULL */
    cltape_id fallback; /* the recorded device that rules moved kernels to, or 0 */
};

struct cltape_prescan {
    char system[256]; /* that it was recorded on */
    char *path;
    struct cltape_trace_facts facts;
    uint64_t calls, records, duration_ns;
    uint64_t first_launch; /* the position of its record, or 0 */
    bool was_killed;
    bool is_portable;     /* it was recorded with --portable */
    bool is_deep;         /* it has what its launches did */
    bool is_inspected;    /* its programs have been given their facts, or why they have none */
    bool exhausts_memory; /* a call failed for lack of device memory, so others may here */
    GArray *devices;      /* the root devices, as cltape_recorded_device */
    struct cltape_blessing blessing;
    struct cltape_stored_changes changes;
    struct cltape_lifetimes lifetimes;
    struct cltape_program_table program_table;
    struct cltape_needs needs;
    struct cltape_usage usage;
    struct cltape_extents host_ranges;
    GPtrArray *gaps;     /* the texts of the notes that replay cannot cross */
    char *includes_hash; /* of all included files; NULL if no build has any */

    GHashTable *unordered; /* from cltape_unordered_find; NULL until the trace is inspected */
    GHashTable *recorded_results; /* the status of each call that failed; 0 if it never returned */
    GHashTable
        *launched_kernels; /* their first positions by interned name; a worker's copy lacks it */
    struct cltape_arena arena;
};

struct cltape_prescan *cltape_prescan_create(const char *trace, struct cltape_error *error);
void cltape_prescan_destroy(struct cltape_prescan *prescan);

/* The cltape_archiver for a pointer to a prescan. The copy can be asked anything, but must not be
 * destroyed or given more texts. */
void cltape_prescan_archive(struct cltape_archive *archive, void *member);

struct cltape_recorded_result cltape_prescan_result(const struct cltape_prescan *prescan,
                                                    uint64_t call);

/* Returns the first device that is used, or else the first, or NULL. */
const struct cltape_recorded_device *
cltape_prescan_first_device(const struct cltape_prescan *prescan);

/* Whether the trace launches a kernel of this interned name. */
bool cltape_prescan_launches(const struct cltape_prescan *prescan, const char *kernel);

/* Reads the trace again for commands that race. The programs must have their facts by then. */
bool cltape_prescan_find_unordered(struct cltape_prescan *prescan, struct cltape_error *error);

/* Returns a call that races with this one, and so makes what this command reads or writes a matter
 * of timing, or 0. It is always 0 until the trace is inspected. */
static inline uint64_t cltape_prescan_unordered(const struct cltape_prescan *prescan, uint64_t call)
{
    return prescan->unordered
               ? (uintptr_t)g_hash_table_lookup(prescan->unordered, cltape_pointer(call))
               : 0;
}

/* Returns the anchors that any build needs in a program's source, as uint64_t in no order, or
 * NULL. */
const GArray *cltape_prescan_anchors(const struct cltape_prescan *prescan, cltape_id id);

/* Gives a platform's info with the settings of a PROCESS record, as CLTAPE_PLATFORM_SETTINGS. */
struct cltape_value cltape_info_add_settings(struct cltape_arena *arena,
                                             const struct cltape_value *info,
                                             const struct cltape_value *settings);

typedef struct cltape_prescan cltape_prescan;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cltape_prescan, cltape_prescan_destroy)
