/* The faults that a trace's calls show by themselves. */
#include "analysis/check/checker.h"
#include "model/graph/graph.h"
#include "model/state/memory_uses.h"

struct open_mapping {
    struct cltape_range range;
    struct cltape_memory_use use;
    uint64_t call;
    bool is_for_writing;
};

struct command_checker {
    struct cltape_checker *checker;
    const struct cltape_state *state;
    GHashTable *unset_events;
    GHashTable *parents;  /* objects that others were made from, and so may outlive a release */
    GHashTable *mappings; /* open_mapping by ticket */
    GHashTable *mapped;   /* their cltape_ranges by storage */
    GArray *early_reads;  /* a cltape_fault for each read of an object that nothing had written */
};

#define LABEL(id) (cltape_object_label(id).text)

static const struct cltape_memory_use *use_at(const GArray *uses, guint index)
{
    return &g_array_index(uses, struct cltape_memory_use, index);
}

static struct cltape_fault fault_in(const struct command_checker *walker,
                                    const struct cltape_call *call, enum cltape_fault_kind kind,
                                    cltape_id object)
{
    return (struct cltape_fault){
        kind, cltape_state_kernel_of(walker->state, call), .call = call->number,
        .function = g_intern_string(call->function->name), .object = object};
}

static void check_released(const struct command_checker *walker, const struct cltape_call *call,
                           cltape_id id, const char *role)
{
    uint64_t release = id ? cltape_released_by(&walker->state->objects, id) : 0;
    /* Contexts and programs live on while what was made from them does. */
    if (release && release < call->number && cltape_id_type(id) != CLTAPE_CONTEXT &&
        cltape_id_type(id) != CLTAPE_PROGRAM && cltape_id_type(id) != CLTAPE_DEVICE &&
        !g_hash_table_contains(walker->parents, cltape_pointer(id)))
        cltape_check_add_fault(
            walker->checker->check, fault_in(walker, call, CLTAPE_FAULT_RELEASED, id),
            "%s %s, whose last reference call %" PRIu64 " has released", role, LABEL(id), release);
}

/* A callback may ask about its event after the release, and a retain undoes one. */
static void check_handles(const struct command_checker *walker, const struct cltape_call *call)
{
    const struct cltape_function *function = call->function;
    if (function->operation == CLTAPE_OP_QUERY || function->operation == CLTAPE_OP_RETAIN)
        return;
    for (size_t i = 0; i < function->parameter_count; i++) {
        const struct cltape_value *arg = &call->args[i];
        if (!cltape_parameter_is_output(&function->parameters[i]))
            check_released(walker, call, cltape_value_id(arg), "it is given");
        for (size_t at = 0;
             function->parameters[i].kind == CLTAPE_KIND_HANDLES && at < cltape_value_length(arg);
             at++)
            check_released(walker, call, cltape_value_id(&arg->items[at]), "it is given");
    }
}

static void check_copy(const struct command_checker *walker, const struct cltape_call *call,
                       const GArray *uses)
{
    bool overlaps = call->status == CL_MEM_COPY_OVERLAP;
    cltape_id object = CLTAPE_ARG_ID(call, dst);
    if (uses && uses->len == 2 && use_at(uses, 0)->storage == use_at(uses, 1)->storage) {
        overlaps = cltape_layouts_overlap(&use_at(uses, 0)->layout, &use_at(uses, 1)->layout);
        object = use_at(uses, 0)->storage;
    }
    if (overlaps)
        cltape_check_add_fault(walker->checker->check,
                               fault_in(walker, call, CLTAPE_FAULT_OVERLAP, object),
                               "its source and its destination in %s overlap; copy through "
                               "another object",
                               LABEL(object));
}

static struct cltape_ranges *mappings_of(const struct command_checker *walker, cltape_id storage)
{
    return g_hash_table_lookup(walker->mapped, cltape_pointer(storage));
}

/* The host and the device share fine-grained SVM, mapped or not. */
static void follow_mapping(struct command_checker *walker, const struct cltape_call *call,
                           const GArray *uses)
{
    struct open_mapping *mapping =
        g_hash_table_lookup(walker->mappings, cltape_pointer(call->ticket));
    if (mapping)
        cltape_ranges_remove(mappings_of(walker, mapping->use.storage), &mapping->range);
    g_hash_table_remove(walker->mappings, cltape_pointer(call->ticket));
    if (call->function->operation != CLTAPE_OP_MAP || !uses->len ||
        cltape_memory_description(&walker->state->objects, use_at(uses, 0)->object).flags &
            CL_MEM_SVM_FINE_GRAIN_BUFFER)
        return;
    const struct cltape_memory_use *use = use_at(uses, 0);
    mapping = g_new(struct open_mapping, 1);
    *mapping = (struct open_mapping){
        {.begin = use->layout.start, .end = cltape_layout_end(&use->layout)},
        *use,
        call->number,
        CLTAPE_ARG_NUMBER(call, map_flags) & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION)};
    if (!mappings_of(walker, use->storage))
        g_hash_table_insert(walker->mapped, cltape_pointer(use->storage),
                            g_new0(struct cltape_ranges, 1));
    cltape_ranges_insert(mappings_of(walker, use->storage), &mapping->range);
    g_hash_table_insert(walker->mappings, cltape_pointer(call->ticket), mapping);
}

/* Which part of an argument a kernel reaches is not known. Returns whether the fault is sure. */
static bool report_mapped(const struct command_checker *walker, const struct cltape_call *call,
                          const struct cltape_memory_use *use, const struct open_mapping *mapping)
{
    struct cltape_fault fault = fault_in(walker, call, CLTAPE_FAULT_MAPPED, use->object);
    bool is_sure = !fault.kernel || cltape_layout_covers(&mapping->use.layout, &use->layout);
    if (is_sure)
        cltape_check_add_fault(walker->checker->check, fault,
                               "it %s %s, which call %" PRIu64 " has mapped for %s; unmap it first",
                               use->writes ? "writes" : "reads", LABEL(use->object), mapping->call,
                               mapping->is_for_writing ? "writing" : "reading");
    else
        cltape_check_add_unchecked(walker->checker->check, fault.kernel, fault.call,
                                   "it uses an object of which a part is mapped, but it may keep "
                                   "to the other parts");
    return is_sure;
}

/* A user event may hold a command back until after the unmap. To a transfer, mapped SVM is memory
 * of the host's. */
static void check_mapped(const struct command_checker *walker, const struct cltape_call *call,
                         const struct cltape_memory_use *use)
{
    const struct cltape_ranges *mappings = mappings_of(walker, use->storage);
    if (!mappings || g_hash_table_size(walker->unset_events) ||
        (cltape_id_type(use->storage) == CLTAPE_ALLOCATION &&
         call->function->operation != CLTAPE_OP_LAUNCH))
        return;
    CLTAPE_FOR_EACH_OVERLAP (range, mappings, use->layout.start, cltape_layout_end(&use->layout)) {
        const struct open_mapping *mapping = CLTAPE_CONTAINER_OF(range, struct open_mapping, range);
        if ((use->writes || mapping->is_for_writing) &&
            cltape_layouts_overlap(&use->layout, &mapping->use.layout) &&
            report_mapped(walker, call, use, mapping))
            return;
    }
}

static void follow_creation(struct command_checker *walker, const struct cltape_call *call)
{
    struct cltape_memory memory =
        cltape_memory_description(&walker->state->objects, cltape_value_id(&call->result));
    if (memory.parent)
        g_hash_table_add(walker->parents, cltape_pointer(memory.parent));
    /* Properties may give it memory of another API's. */
    else if (memory.id && !(memory.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) &&
             !cltape_value_item(CLTAPE_ARG(call, properties), 0)->number)
        cltape_number_set(walker->checker->untouched, memory.id, UINT64_MAX);
}

static void touch(const struct command_checker *walker, const struct cltape_call *call,
                  cltape_id object)
{
    cltape_id storage = cltape_memory_table_storage(walker->state->objects.descriptions, object);
    if (cltape_number_for(walker->checker->untouched, storage) > call->number)
        cltape_number_set(walker->checker->untouched, storage, call->number);
}

/* Only facts can show that a launch does not write all that it may. */
static void follow_writes(const struct command_checker *walker, const struct cltape_call *call,
                          const GArray *uses)
{
    for (guint i = 0; i < uses->len; i++)
        if (use_at(uses, i)->writes)
            touch(walker, call, use_at(uses, i)->object);
    if (cltape_kernel_facts_of(walker->state, &walker->checker->session->prescan->program_table,
                               call))
        return;
    g_autoptr(GArray) accesses = g_array_new(false, false, sizeof(struct cltape_access));
    cltape_accesses_of(&walker->state->objects, call, accesses);
    for (guint i = 0; i < accesses->len; i++)
        if (g_array_index(accesses, struct cltape_access, i).writes)
            touch(walker, call, g_array_index(accesses, struct cltape_access, i).object);
}

static bool is_unwritten(const struct command_checker *walker, cltape_id object)
{
    cltape_id storage = cltape_memory_table_storage(walker->state->objects.descriptions, object);
    return cltape_number_for(walker->checker->untouched, storage) == UINT64_MAX;
}

/* Programs map new objects with CL_MEM_ALLOC_HOST_PTR only to get pinned memory. */
static void keep_early_read(const struct command_checker *walker, const struct cltape_call *call,
                            const struct cltape_memory_use *use)
{
    bool reads = call->function->operation == CLTAPE_OP_READ ||
                 (CLTAPE_ARG_NUMBER(call, map_flags) == CL_MAP_READ &&
                  !(cltape_memory_description(&walker->state->objects, use->object).flags &
                    CL_MEM_ALLOC_HOST_PTR));
    struct cltape_fault read = fault_in(walker, call, CLTAPE_FAULT_UNWRITTEN, use->object);
    if (reads && !use->writes && is_unwritten(walker, use->object))
        g_array_append_val(walker->early_reads, read);
}

/* If the object is written later, the program may only have filled in the bytes and sent them back.
 */
static void report_early_reads(const struct command_checker *walker)
{
    for (guint i = 0; i < walker->early_reads->len; i++) {
        struct cltape_fault read = g_array_index(walker->early_reads, struct cltape_fault, i);
        if (is_unwritten(walker, read.object))
            cltape_check_add_fault(walker->checker->check, read,
                                   "it reads %s, to which nothing ever writes", LABEL(read.object));
    }
}

static void check_use(const struct command_checker *walker, const struct cltape_call *call,
                      const struct cltape_memory_use *use)
{
    enum cltape_operation operation = call->function->operation;
    if (operation == CLTAPE_OP_LAUNCH)
        check_released(walker, call, use->object,
                       "a kernel does not retain its arguments, and one is");
    if (operation != CLTAPE_OP_MAP && operation != CLTAPE_OP_UNMAP)
        check_mapped(walker, call, use);
    keep_early_read(walker, call, use);
}

static void follow_call(struct command_checker *walker, const struct cltape_call *call,
                        const GArray *uses)
{
    enum cltape_operation operation = call->function->operation;
    cltape_unset_user_events_follow(walker->unset_events, call);
    if (cltape_checker_is_about(walker->checker, call->number)) {
        check_handles(walker, call);
        if (operation == CLTAPE_OP_COPY || operation == CLTAPE_OP_MEMCPY)
            check_copy(walker, call, uses);
        for (guint i = 0; uses && i < uses->len; i++)
            check_use(walker, call, use_at(uses, i));
    }
    if (operation == CLTAPE_OP_CREATE_MEM)
        follow_creation(walker, call);
    if (!uses)
        return;
    follow_writes(walker, call, uses);
    if (operation == CLTAPE_OP_MAP || operation == CLTAPE_OP_UNMAP)
        follow_mapping(walker, call, uses);
}

static void check_note(const struct command_checker *walker, const struct cltape_record *note,
                       GHashTable *writes)
{
    const struct cltape_fault *write =
        g_hash_table_lookup(writes, cltape_pointer(CLTAPE_FIELD(note, NOTE_TICKET)->number));
    if (write && CLTAPE_FIELD(note, NOTE_KIND)->number == CLTAPE_NOTE_SOURCE_CHANGED)
        cltape_check_add_fault(
            walker->checker->check, *write,
            "the program changed or freed the source of this non-blocking write%s%s "
            "before it was known to be complete; wait for its event first, or make it blocking",
            write->object ? " to " : "", write->object ? LABEL(write->object) : "");
}

static void keep_write(const struct command_checker *walker, const struct cltape_call *call,
                       GHashTable *writes)
{
    enum cltape_operation operation = call->function->operation;
    if ((operation != CLTAPE_OP_WRITE && operation != CLTAPE_OP_MEMCPY) ||
        cltape_call_is_blocking(call) || !cltape_checker_is_about(walker->checker, call->number))
        return;
    struct cltape_fault write =
        fault_in(walker, call, CLTAPE_FAULT_SOURCE_CHANGED,
                 operation == CLTAPE_OP_WRITE ? CLTAPE_ARG_ID(call, memobj)
                                              : cltape_memory_behind(&walker->state->objects, call,
                                                                     CLTAPE_ARG(call, dst_ptr)));
    g_hash_table_insert(writes, cltape_pointer(call->ticket), g_memdup2(&write, sizeof write));
}

bool cltape_check_commands(struct cltape_checker *checker)
{
    struct cltape_prescan *prescan = checker->session->prescan;
    struct cltape_error *error = &checker->session->error;
    g_autoptr(cltape_walk) walk = cltape_walk_open(
        prescan->path,
        CLTAPE_TRACK_ARGUMENTS | CLTAPE_TRACK_RELEASES | CLTAPE_TRACK_RELEASED_MEMORY, error);
    if (!walk)
        return false;
    g_autoptr(cltape_use_lister) lister =
        cltape_use_lister_create(&walk->state, &prescan->program_table);
    g_autoptr(GHashTable) unset_events = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) parents = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) mappings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) mapped = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) writes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) early_reads = g_array_new(false, false, sizeof(struct cltape_fault));
    struct command_checker walker = {checker,  &walk->state, unset_events, parents,
                                     mappings, mapped,       early_reads};
    while (cltape_walk_next(walk, error)) {
        const GArray *uses = cltape_memory_uses_list(lister, &walk->record);
        if (walk->record.type == CLTAPE_RECORD_NOTE)
            check_note(&walker, &walk->record, writes);
        else if (walk->record.type == CLTAPE_RECORD_ENTER)
            keep_write(&walker, walk->record.call, writes);
        else if (walk->record.type == CLTAPE_RECORD_LEAVE)
            follow_call(&walker, walk->record.call, uses);
    }
    report_early_reads(&walker);
    return !walk->failed;
}
