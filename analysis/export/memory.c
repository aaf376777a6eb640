#include "analysis/export/memory.h"

#include "analysis/export/objects.h"
#include "analysis/export/syntax.h"
#include "model/calls/memory.h"

#include <inttypes.h>

/* Memory that the driver handed out. */
struct block {
    const char *name;
    uint64_t start, end;
    bool is_allocation, is_read_only;
    const char *row_pitch, *slice_pitch; /* the variables of a mapped image, or NULL */
};

/* What a write that may not be complete reads. */
struct source {
    uint64_t start, end;
    cltape_id queue, event;
};

struct cltape_host_model {
    GPtrArray *blocks;    /* all that there have been */
    GPtrArray *live;      /* the oldest first */
    GHashTable *mappings; /* a ticket to its block */
    GHashTable *calls;    /* a ticket to its call's number */
    GHashTable *hosts;    /* the start of a host range to its variable */
    GArray *sources;
    struct cltape_extents used, lent; /* host memory that has held data; that mem objects use */
};

struct cltape_host_model *cltape_host_model_create(void)
{
    struct cltape_host_model model = {
        .blocks = g_ptr_array_new_with_free_func(g_free),
        .live = g_ptr_array_new(),
        .mappings = g_hash_table_new(NULL, NULL),
        .calls = g_hash_table_new(NULL, NULL),
        .hosts = g_hash_table_new(NULL, NULL),
        .sources = g_array_new(false, false, sizeof(struct source)),
    };
    return g_memdup2(&model, sizeof model);
}

void cltape_host_model_destroy(struct cltape_host_model *model)
{
    g_ptr_array_unref(model->blocks);
    g_ptr_array_unref(model->live);
    g_hash_table_unref(model->mappings);
    g_hash_table_unref(model->calls);
    g_hash_table_unref(model->hosts);
    g_array_unref(model->sources);
    cltape_extents_clear(&model->used);
    cltape_extents_clear(&model->lent);
    g_free(model);
}

static const char *offset_from(struct cltape_listing *listing, const char *name, uint64_t start,
                               uint64_t address)
{
    if (address == start)
        return name;
    return cltape_format(listing, "%s %c %" PRIu64, name, address > start ? '+' : '-',
                         address > start ? address - start : start - address);
}

static const struct block *block_at(const struct cltape_host_model *model, uint64_t address)
{
    for (guint i = model->live->len; i-- > 0;) {
        const struct block *block = model->live->pdata[i];
        if (block->start <= address && address < block->end)
            return block;
    }
    return NULL;
}

const char *cltape_memory_in_allocation(struct cltape_listing *listing, uint64_t address)
{
    const struct block *block = block_at(listing->memory, address);
    block = block ? block : block_at(listing->memory, address - 1);
    return block && block->is_allocation ? offset_from(listing, block->name, block->start, address)
                                         : NULL;
}

/* `within` is the first byte that is used through the address. NULL if no memory is there. */
static const char *locate(struct cltape_listing *listing, uint64_t address, uint64_t within,
                          cltape_id owner)
{
    const struct block *block = block_at(listing->memory, within);
    if (block)
        return offset_from(listing, block->name, block->start, address);
    const struct cltape_range *range =
        cltape_ranges_next(&listing->prescan->host_ranges.ranges, within, within + 1, NULL);
    if (!range)
        return NULL;
    const char *name = g_hash_table_lookup(listing->memory->hosts, cltape_pointer(range->begin));
    if (!name) {
        name = cltape_listing_declare(listing, "unsigned char *",
                                      cltape_names_stem(&listing->names, owner), "host");
        g_hash_table_insert(listing->memory->hosts, cltape_pointer(range->begin), (void *)name);
        g_string_append_printf(listing->paragraphs->pdata[0], "    %s = allocate(%" PRIu64 ");\n",
                               name, range->end - range->begin);
    }
    return offset_from(listing, name, range->begin, address);
}

static const struct cltape_memory *memory_of(const struct cltape_listing *listing,
                                             const struct cltape_call *call)
{
    return g_hash_table_lookup(listing->memories, cltape_pointer(cltape_transferred_object(call)));
}

/* Another thread may have been given the address again before the call returned. */
static struct block *oldest_allocation(const struct cltape_host_model *model, uint64_t address)
{
    for (guint i = 0; i < model->live->len; i++) {
        struct block *block = model->live->pdata[i];
        if (block->is_allocation && block->start == address)
            return block;
    }
    return NULL;
}

const char *cltape_memory_pointer(struct cltape_listing *listing, const struct cltape_call *call,
                                  uint64_t address)
{
    const struct block *block = NULL;
    if (call->function->operation == CLTAPE_OP_UNMAP)
        block = g_hash_table_lookup(listing->memory->mappings, cltape_pointer(call->ticket));
    if (call->function->operation == CLTAPE_OP_FREE)
        block = oldest_allocation(listing->memory, address);
    if (block && block->name)
        return block->name;
    struct cltape_layout reach;
    bool has_reach = cltape_address_reach(call, memory_of(listing, call), address, &reach);
    const char *pointer = has_reach ? NULL : cltape_memory_in_allocation(listing, address);
    uint64_t within = has_reach ? reach.start : address;
    bool uses_it = has_reach && (call->status == CL_SUCCESS ||
                                 call->status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    if (!pointer && (uses_it || block_at(listing->memory, within)))
        pointer = locate(listing, address, within, cltape_transferred_object(call));
    return pointer ? pointer : "scratch";
}

static const char *express_layout(struct cltape_listing *listing, const char *start,
                                  const struct cltape_layout *layout, const struct block *mapping)
{
    const char *row_pitch = mapping && mapping->row_pitch ? mapping->row_pitch : NULL,
               *slice_pitch = mapping ? mapping->slice_pitch : NULL;
    uint64_t size = cltape_layout_size(layout);
    if (layout->rows * layout->slices == 1 ||
        (!row_pitch && cltape_layout_end(layout) - layout->start == size))
        return cltape_format(listing, "bytes(%s, %" PRIu64 ")", start, size);
    return cltape_format(
        listing, "rows(%s, %" PRIu64 ", %" PRIu64 ", %" PRIu64 ", %s, %s)", start, layout->row_size,
        layout->rows, layout->slices,
        row_pitch ? row_pitch : cltape_format(listing, "%" PRIu64, layout->row_pitch),
        slice_pitch ? slice_pitch : cltape_format(listing, "%" PRIu64, layout->slice_pitch));
}

static bool overlaps(const struct cltape_extents *extents, const struct cltape_layout *layout)
{
    return cltape_ranges_next(&extents->ranges, layout->start, cltape_layout_end(layout), NULL);
}

static void spoil_destination(struct cltape_listing *listing, const struct cltape_call *call)
{
    struct cltape_host_model *model = listing->memory;
    struct cltape_layout layout;
    if (!cltape_address_reach(call, memory_of(listing, call), CLTAPE_ARG_NUMBER(call, ptr),
                              &layout) ||
        block_at(model, layout.start) || !overlaps(&model->used, &layout) ||
        overlaps(&model->lent, &layout))
        return;
    const char *start = locate(listing, layout.start, layout.start, CLTAPE_ARG_ID(call, memobj));
    if (start)
        cltape_emit(listing, "spoil(%s);", express_layout(listing, start, &layout, NULL));
}

static struct block *add_block(struct cltape_host_model *model, struct block block)
{
    struct block *kept = g_memdup2(&block, sizeof block);
    g_ptr_array_add(model->blocks, kept);
    return kept;
}

static const char *pass_pitch(struct cltape_listing *listing, struct cltape_statement *statement,
                              enum cltape_parameter_name name, const char *kind)
{
    if (!cltape_call_arg(&statement->call, name)->type)
        return NULL;
    const char *variable = cltape_listing_declare(
        listing, "size_t ",
        cltape_names_stem(&listing->names, CLTAPE_ARG_ID(&statement->call, memobj)), kind);
    cltape_statement_set(statement, name, cltape_format(listing, "&%s", variable));
    return variable;
}

static void prepare_map(struct cltape_listing *listing, struct cltape_statement *statement)
{
    const struct cltape_call *call = &statement->call;
    const struct cltape_memory *memory = memory_of(listing, call);
    struct block *mapping = add_block(
        listing->memory,
        (struct block){.is_read_only = CLTAPE_ARG_NUMBER(call, map_flags) == CL_MAP_READ});
    g_hash_table_insert(listing->memory->mappings, cltape_pointer(call->ticket), mapping);
    struct cltape_layout layout;
    if (!memory || !cltape_call_host_layout(call, memory, &layout))
        return;
    mapping->name = statement->target = cltape_listing_declare(
        listing, "unsigned char *", cltape_names_stem(&listing->names, memory->id), "mapping");
    mapping->start = layout.start;
    mapping->end = cltape_layout_end(&layout);
    mapping->row_pitch = pass_pitch(listing, statement, CLTAPE_ARG_row_pitch, "row_pitch");
    mapping->slice_pitch = pass_pitch(listing, statement, CLTAPE_ARG_slice_pitch, "slice_pitch");
    if (memory->type == CL_MEM_OBJECT_IMAGE1D_ARRAY && mapping->slice_pitch)
        mapping->row_pitch = mapping->slice_pitch;
    /* Memory that an object uses as its own has a variable already, which outlasts the mapping. */
    if (!memory->address)
        g_ptr_array_add(listing->memory->live, mapping);
}

static void prepare_allocation(struct cltape_listing *listing, struct cltape_statement *statement)
{
    const struct cltape_recorded_object *allocation =
        cltape_ledger_allocation_at(&listing->walk->state.ledger, statement->call.result.number);
    if (!allocation)
        return;
    const struct cltape_memory *memory = &allocation->memory;
    statement->target = cltape_listing_variable(listing, allocation->id);
    g_ptr_array_add(listing->memory->live,
                    add_block(listing->memory, (struct block){statement->target, memory->address,
                                                              memory->address + memory->size,
                                                              .is_allocation = true}));
}

void cltape_memory_prepare(struct cltape_listing *listing, struct cltape_statement *statement)
{
    const struct cltape_call *call = &statement->call;
    if (call->ticket && call->function->operation != CLTAPE_OP_UNMAP)
        g_hash_table_insert(listing->memory->calls, cltape_pointer(call->ticket),
                            cltape_pointer(call->number));
    if (call->function->operation == CLTAPE_OP_MAP)
        prepare_map(listing, statement);
    else if (call->function->operation == CLTAPE_OP_ALLOCATE)
        prepare_allocation(listing, statement);
    else if (call->flags & CLTAPE_CALL_EXCLUSIVE)
        spoil_destination(listing, call);
}

static bool completes(const struct cltape_call *call, const struct source *source)
{
    const struct cltape_value *events = CLTAPE_ARG(call, event_list);
    for (size_t i = 0;
         call->function->operation == CLTAPE_OP_WAIT && i < cltape_value_length(events); i++)
        if (events->items[i].number == source->event)
            return true;
    bool ends_queue = call->function->operation == CLTAPE_OP_FINISH ||
                      call->function->operation == CLTAPE_OP_RELEASE;
    return ends_queue && CLTAPE_ARG_ID(call, command_queue) == source->queue;
}

static void follow_sources(struct cltape_listing *listing, const struct cltape_call *call)
{
    GArray *sources = listing->memory->sources;
    enum cltape_operation operation = call->function->operation;
    bool may_complete = operation == CLTAPE_OP_WAIT || operation == CLTAPE_OP_FINISH ||
                        operation == CLTAPE_OP_RELEASE;
    for (guint i = may_complete ? sources->len : 0; i-- > 0;)
        if (completes(call, &g_array_index(sources, struct source, i)))
            g_array_remove_index_fast(sources, i);
    struct cltape_layout layout;
    uint64_t address = operation == CLTAPE_OP_WRITE ? CLTAPE_ARG_NUMBER(call, ptr)
                                                    : CLTAPE_ARG_NUMBER(call, src_ptr);
    if (!address || !CLTAPE_HAS(call->function, blocking) || CLTAPE_ARG_NUMBER(call, blocking) ||
        !cltape_address_reach(call, memory_of(listing, call), address, &layout))
        return;
    struct source source = {layout.start, cltape_layout_end(&layout),
                            CLTAPE_ARG_ID(call, command_queue), CLTAPE_ARG_ID(call, event)};
    g_array_append_val(sources, source);
}

void cltape_memory_follow(struct cltape_listing *listing, const struct cltape_statement *statement)
{
    struct cltape_host_model *model = listing->memory;
    const struct cltape_call *call = &statement->call;
    const struct cltape_value *freed = CLTAPE_ARG(call, svm_pointers);
    const struct cltape_memory *memory = memory_of(listing, call);
    follow_sources(listing, call);
    if (call->function->operation == CLTAPE_OP_UNMAP)
        g_ptr_array_remove(model->live,
                           g_hash_table_lookup(model->mappings, cltape_pointer(call->ticket)));
    for (size_t i = 0;
         call->function->operation == CLTAPE_OP_FREE && i <= cltape_value_length(freed); i++)
        g_ptr_array_remove(
            model->live,
            oldest_allocation(model, (i ? &freed->items[i - 1] : CLTAPE_ARG(call, ptr))->number));
    if (call->function->operation == CLTAPE_OP_ALLOCATE && statement->target)
        cltape_emit(listing, "relocate(0x%" PRIx64 ", %" PRIu64 ", %s);", call->result.number,
                    CLTAPE_ARG_NUMBER(call, size), statement->target);
    struct cltape_layout layout;
    if (call->function->operation == CLTAPE_OP_CREATE_MEM && memory && memory->address &&
        cltape_call_host_layout(call, memory, &layout))
        cltape_extents_set(&model->lent, layout.start, cltape_layout_end(&layout), model);
}

/* A content record, as the program sees it. */
struct contents {
    struct cltape_layout layout;
    const char *place; /* NULL if it has no bytes */
    const char *name;  /* of its object, or else of its memory */
    bool is_shared;    /* the driver will see what the host leaves there */
};

static const char *express_spans(struct cltape_listing *listing, const char *whole,
                                 const struct cltape_value *spans)
{
    g_autoptr(GString) parts = g_string_new(NULL);
    for (size_t i = 0; i < spans->count; i++)
        g_string_append_printf(parts, "%s%" PRIu64, i ? ", " : "", spans->items[i].number);
    return cltape_format(listing, "only(%s, %zu, (size_t[]){%s})", whole, spans->count / 2,
                         parts->str);
}

static struct contents find_contents(struct cltape_listing *listing,
                                     const struct cltape_record *record)
{
    struct cltape_host_model *model = listing->memory;
    struct contents contents = {0};
    const struct cltape_layout *layout = &contents.layout;
    if (!cltape_content_size(record))
        return contents;
    contents.layout = cltape_record_layout(record);
    cltape_id object = cltape_value_id(CLTAPE_FIELD(record, CONTENT_OBJECT));
    uint64_t flags = CLTAPE_FIELD(record, CONTENT_FLAGS)->number,
             ticket = CLTAPE_FIELD(record, CONTENT_TICKET)->number;
    const struct block *mapping = flags & CLTAPE_CONTENT_MAPPED
                                      ? g_hash_table_lookup(model->mappings, cltape_pointer(ticket))
                                      : NULL;
    const struct block *block = mapping ? mapping : block_at(model, layout->start);
    cltape_id owner =
        object ? object : (uintptr_t)g_hash_table_lookup(listing->newborn, cltape_pointer(ticket));
    const char *start = mapping && mapping->name
                            ? mapping->name
                            : locate(listing, layout->start, layout->start, owner);
    if (!start) {
        cltape_listing_refuse(listing, "no memory stands for some of its data");
        return contents;
    }
    contents.place = express_layout(listing, start, layout, mapping);
    if (cltape_content_size(record) != cltape_layout_size(layout))
        contents.place =
            express_spans(listing, contents.place, CLTAPE_FIELD(record, CONTENT_SPANS));
    contents.name = object ? cltape_listing_variable(listing, object)
                           : cltape_format(listing, "%.*s", (int)strcspn(start, " "), start);
    contents.is_shared = (block ? !block->is_read_only : overlaps(&model->lent, layout)) &&
                         !(flags & CLTAPE_CONTENT_CLOBBERS);
    if (!block)
        cltape_extents_set(&model->used, layout->start, cltape_layout_end(layout), model);
    return contents;
}

static const char *write_data(struct cltape_listing *listing, const struct cltape_record *record,
                              const char *name)
{
    size_t size = cltape_content_size(record);
    GBytes *replayed = cltape_masks_output(listing->masks, listing->position);
    if (CLTAPE_FIELD(record, CONTENT_FLAGS)->number & CLTAPE_CONTENT_HASHED) {
        if (!replayed)
            cltape_listing_refuse(listing, "it has only hashes of its outputs, and no replay gave "
                                           "the bytes (--on names a target where it matches)");
        return replayed
                   ? cltape_listing_file(listing, name, ".bin", g_bytes_get_data(replayed, NULL),
                                         g_bytes_get_size(replayed))
                   : "";
    }
    g_autofree uint8_t *bytes = g_try_malloc(size);
    if (!bytes)
        cltape_listing_refuse(listing, "its data does not fit into memory");
    listing->has_failed =
        listing->has_failed ||
        !cltape_reader_copy(listing->walk->reader, CLTAPE_FIELD(record, CONTENT_DATA), 0, bytes,
                            size, listing->error);
    return listing->has_failed ? "" : cltape_listing_file(listing, name, ".bin", bytes, size);
}

/* The recorded program may have known of a write's end in a way that this one does not repeat. */
static void await_sources(struct cltape_listing *listing, const struct cltape_layout *layout)
{
    GArray *sources = listing->memory->sources;
    for (guint i = 0; i < sources->len && !g_hash_table_size(listing->gates);) {
        struct source source = g_array_index(sources, struct source, i++);
        if (source.end <= layout->start || cltape_layout_end(layout) <= source.start)
            continue;
        cltape_emit(listing, "ANYHOW(clFinish(%s)); /* a write may still be reading this memory */",
                    cltape_listing_variable(listing, source.queue));
        struct cltape_call finish =
            cltape_call_recast(&(struct cltape_call){0}, CLTAPE_ID_clFinish);
        CLTAPE_SET_ARG(&finish, command_queue, cltape_handle(source.queue));
        follow_sources(listing, &finish);
        i = 0;
    }
}

void cltape_memory_load(struct cltape_listing *listing, const struct cltape_record *record)
{
    struct contents contents = find_contents(listing, record);
    if (!contents.place)
        return;
    await_sources(listing, &contents.layout);
    cltape_emit(listing, "load(%s, %s);", contents.place,
                write_data(listing, record, cltape_format(listing, "data/%s", contents.name)));
}

static const char *express_types(struct cltape_listing *listing, const char *types,
                                 const char *name)
{
    enum {
        LONGEST_INLINE = 64
    };
    char *known = cltape_masks_name(types);
    if (known || strlen(types) <= LONGEST_INLINE)
        return cltape_hold(listing, known ? known : cltape_c_string(types));
    return cltape_format(listing, "read_file(%s)",
                         cltape_listing_file(listing, name, ".types", types, strlen(types)));
}

void cltape_memory_expect(struct cltape_listing *listing, const struct cltape_record *record)
{
    struct contents contents = find_contents(listing, record);
    if (!contents.place)
        return;
    g_autofree char *types =
        cltape_masks_types(listing->masks, listing->position, cltape_content_size(record));
    bool is_checked = !g_str_equal(types, "x");
    if (!is_checked && !contents.is_shared)
        return;
    const char *name = cltape_format(listing, "data/%s.expected", contents.name),
               *file = write_data(listing, record, name);
    void *call = g_hash_table_lookup(listing->memory->calls,
                                     cltape_pointer(CLTAPE_FIELD(record, CONTENT_TICKET)->number));
    if (is_checked)
        cltape_emit(listing, "expect(%s, %s, %s, \"%s after call %" PRIuPTR "\");", contents.place,
                    file, express_types(listing, types, name), contents.name, (uintptr_t)call);
    if (contents.is_shared && types[strspn(types, "b")])
        cltape_emit(listing, "load(%s, %s); /* later inputs build on exactly these bytes */",
                    contents.place, file);
    listing->outputs += is_checked;
}

void cltape_memory_expect_unread(struct cltape_listing *listing, const struct cltape_record *record)
{
    cltape_id id = cltape_value_id(CLTAPE_FIELD(record, CONTENT_OBJECT));
    const char *object = cltape_objects_express(listing, id);
    g_autofree char *types =
        cltape_masks_types(listing->masks, listing->position, cltape_content_size(record));
    if (!object || g_str_equal(types, "x"))
        return;
    const char *variable = cltape_listing_variable(listing, id);
    const char *name = cltape_format(listing, "data/%s.expected", variable);
    const char *file = write_data(listing, record, name);
    cltape_emit(listing, "expect_contents(%s, %s, %s, \"%s at its end\");", object, file,
                express_types(listing, types, name), variable);
    listing->outputs++;
}
