#include "analysis/export/memory.h"

#include "analysis/export/pending_writes.h"
#include "analysis/export/syntax.h"

#include <inttypes.h>

enum {
    SMALLEST_PATCHED = 128 << 10
};

/* A mapping or an allocation: memory that the driver handed out, and the variable that holds it. */
struct block {
    const char *name; /* NULL if there is no such memory */
    uint64_t start;
    bool is_read_only;
    const char *row_pitch, *slice_pitch; /* the variables of a mapped image, or NULL */
};

/* A large file that is whole, and that later ones of its size may be patches to. */
struct base_file {
    const char *literal; /* interned */
    uint64_t chunks[];
};

struct cltape_exported_memory {
    GHashTable *mappings; /* a ticket to its block, also after the unmap */
    GHashTable *hosts;    /* the start of a host range to its variable */
    GHashTable *bases;    /* a size to its base_file */
    struct cltape_pending_writes *pending_writes;
    struct cltape_extents used;          /* host memory that has held data */
    struct cltape_extents host_pointers; /* host memory that mem objects use */
};

struct cltape_exported_memory *cltape_exported_memory_create(void)
{
    struct cltape_exported_memory host = {
        .mappings = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .hosts = g_hash_table_new(NULL, NULL),
        .bases = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .pending_writes = cltape_pending_writes_create(),
    };
    return g_memdup2(&host, sizeof host);
}

void cltape_exported_memory_destroy(struct cltape_exported_memory *host)
{
    g_hash_table_unref(host->mappings);
    g_hash_table_unref(host->hosts);
    g_hash_table_unref(host->bases);
    cltape_pending_writes_destroy(host->pending_writes);
    cltape_extents_clear(&host->used);
    cltape_extents_clear(&host->host_pointers);
    g_free(host);
}

static const char *offset_from(struct cltape_listing *listing, const char *name, uint64_t start,
                               uint64_t address)
{
    if (address == start)
        return name;
    return cltape_format(listing, "%s %c %" PRIu64, name, address > start ? '+' : '-',
                         address > start ? address - start : start - address);
}

static struct block mapping_of(const struct cltape_listing *listing, uint64_t ticket)
{
    const struct block *mapping =
        g_hash_table_lookup(listing->memory->mappings, cltape_pointer(ticket));
    return mapping ? *mapping : (struct block){0};
}

static struct block block_at(struct cltape_listing *listing, uint64_t address)
{
    const struct cltape_state *state = &listing->walk->state;
    const struct cltape_recorded_object *allocation =
        cltape_allocation_at(&state->objects, address);
    if (allocation)
        return (struct block){cltape_listing_variable(listing, allocation->id),
                              .start = allocation->memory.address};
    const struct cltape_open_mapping *mapping = cltape_mapping_at(&state->transfers, address);
    return mapping ? mapping_of(listing, mapping->ticket) : (struct block){0};
}

const char *cltape_memory_in_allocation(struct cltape_listing *listing, uint64_t address)
{
    uint64_t within = block_at(listing, address).name ? address : address - 1;
    struct block block = block_at(listing, within);
    return cltape_allocation_at(&listing->walk->state.objects, within)
               ? offset_from(listing, block.name, block.start, address)
               : NULL;
}

/* Returns the expression for an address, or NULL if no memory is there. `within` is the first byte
 * that is used through the address. New host memory is named after `owner`. */
static const char *locate(struct cltape_listing *listing, uint64_t address, uint64_t within,
                          cltape_id owner)
{
    struct block block = block_at(listing, within);
    if (block.name)
        return offset_from(listing, block.name, block.start, address);
    const struct cltape_range *range =
        cltape_ranges_next(&listing->prescan->host_ranges.ranges, within, within + 1, NULL);
    if (!range)
        return NULL;
    const char *name = g_hash_table_lookup(listing->memory->hosts, cltape_pointer(range->begin));
    if (!name) {
        name = cltape_listing_declare(listing, "unsigned char *",
                                      cltape_listing_stem(listing, owner), "host");
        g_hash_table_insert(listing->memory->hosts, cltape_pointer(range->begin), (void *)name);
        g_string_append_printf(listing->paragraphs->pdata[0], "    %s = allocate(%" PRIu64 ");\n",
                               name, range->end - range->begin);
    }
    return offset_from(listing, name, range->begin, address);
}

static struct cltape_memory memory_of(const struct cltape_listing *listing,
                                      const struct cltape_call *call)
{
    return cltape_memory_description(&listing->walk->state.objects,
                                     cltape_transferred_object(call));
}

static bool find_bytes(const struct cltape_listing *listing, const struct cltape_call *call,
                       uint64_t address, struct cltape_layout *layout)
{
    struct cltape_memory memory = memory_of(listing, call);
    return cltape_address_reach(call, memory.id ? &memory : NULL, address, layout);
}

const char *cltape_memory_pointer(struct cltape_listing *listing, const struct cltape_call *call,
                                  uint64_t address)
{
    const struct cltape_object_tracker *objects = &listing->walk->state.objects;
    if (call->function->operation == CLTAPE_OP_UNMAP && mapping_of(listing, call->ticket).name)
        return mapping_of(listing, call->ticket).name;
    if (call->function->operation == CLTAPE_OP_FREE) {
        struct cltape_value pointer = cltape_address(address);
        struct cltape_memory freed =
            cltape_memory_description(objects, cltape_memory_behind(objects, call, &pointer));
        if (freed.id && freed.address == address)
            return cltape_listing_variable(listing, freed.id);
    }
    struct cltape_layout reach;
    bool has_reach = find_bytes(listing, call, address, &reach);
    const char *pointer = has_reach ? NULL : cltape_memory_in_allocation(listing, address);
    uint64_t within = has_reach ? reach.start : address;
    bool uses_it = has_reach && (call->status == CL_SUCCESS ||
                                 call->status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    if (!pointer && (uses_it || block_at(listing, within).name))
        pointer = locate(listing, address, within, cltape_transferred_object(call));
    return pointer ? pointer : "scratch";
}

static const char *express_layout(struct cltape_listing *listing, const char *start,
                                  const struct cltape_layout *layout, struct block mapping)
{
    const char *row_pitch = mapping.row_pitch, *slice_pitch = mapping.slice_pitch;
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
    struct cltape_exported_memory *host = listing->memory;
    struct cltape_layout layout;
    if (!find_bytes(listing, call, CLTAPE_ARG_NUMBER(call, ptr), &layout) ||
        block_at(listing, layout.start).name || !overlaps(&host->used, &layout) ||
        overlaps(&host->host_pointers, &layout))
        return;
    const char *start = locate(listing, layout.start, layout.start, CLTAPE_ARG_ID(call, memobj));
    if (start)
        cltape_emit(listing, "spoil(%s);",
                    express_layout(listing, start, &layout, (struct block){0}));
}

static const char *pass_pitch(struct cltape_listing *listing, struct cltape_statement *statement,
                              enum cltape_parameter_name name, const char *kind)
{
    if (!cltape_call_arg(&statement->call, name)->type)
        return NULL;
    const char *variable = cltape_listing_declare(
        listing, "size_t ", cltape_listing_stem(listing, CLTAPE_ARG_ID(&statement->call, memobj)),
        kind);
    cltape_statement_set(statement, name, cltape_format(listing, "&%s", variable));
    return variable;
}

static void prepare_map(struct cltape_listing *listing, struct cltape_statement *statement)
{
    const struct cltape_call *call = &statement->call;
    struct cltape_memory memory = memory_of(listing, call);
    struct block *mapping = g_new0(struct block, 1);
    mapping->is_read_only = CLTAPE_ARG_NUMBER(call, map_flags) == CL_MAP_READ;
    g_hash_table_insert(listing->memory->mappings, cltape_pointer(call->ticket), mapping);
    struct cltape_layout layout;
    if (!memory.id || !cltape_call_host_layout(call, &memory, &layout))
        return;
    mapping->name = statement->target = cltape_listing_declare(
        listing, "unsigned char *", cltape_listing_stem(listing, memory.id), "mapping");
    mapping->start = layout.start;
    mapping->row_pitch = pass_pitch(listing, statement, CLTAPE_ARG_row_pitch, "row_pitch");
    mapping->slice_pitch = pass_pitch(listing, statement, CLTAPE_ARG_slice_pitch, "slice_pitch");
    if (memory.type == CL_MEM_OBJECT_IMAGE1D_ARRAY && mapping->slice_pitch)
        mapping->row_pitch = mapping->slice_pitch;
}

void cltape_memory_prepare(struct cltape_listing *listing, struct cltape_statement *statement)
{
    const struct cltape_call *call = &statement->call;
    if (call->function->operation == CLTAPE_OP_MAP)
        prepare_map(listing, statement);
    else if (call->function->operation == CLTAPE_OP_ALLOCATE)
        statement->target = block_at(listing, call->result.number).name;
    else if (call->flags & CLTAPE_CALL_EXCLUSIVE)
        spoil_destination(listing, call);
}

static void follow_pending_writes(struct cltape_listing *listing, const struct cltape_call *call)
{
    enum cltape_operation operation = call->function->operation;
    cltape_pending_writes_follow(listing->memory->pending_writes, call);
    struct cltape_layout layout;
    uint64_t address = operation == CLTAPE_OP_WRITE ? CLTAPE_ARG_NUMBER(call, ptr)
                                                    : CLTAPE_ARG_NUMBER(call, src_ptr);
    if (address && CLTAPE_HAS(call->function, blocking) && !CLTAPE_ARG_NUMBER(call, blocking) &&
        find_bytes(listing, call, address, &layout))
        cltape_pending_writes_add(listing->memory->pending_writes, call, &layout);
}

/* Returns a whole object as the kit's `struct object`, or NULL if the program cannot name it. */
static const char *express_object(struct cltape_listing *listing, cltape_id id)
{
    struct cltape_memory memory = cltape_memory_description(&listing->walk->state.objects, id);
    const struct cltape_recorded_object *allocation =
        CLTAPE_FIND(&listing->walk->state, ALLOCATION, id);
    if (!memory.id || memory.type == CL_MEM_OBJECT_PIPE ||
        (cltape_id_type(id) == CLTAPE_ALLOCATION && (!allocation || !allocation->context)))
        return NULL;
    const char *variable = cltape_listing_variable(listing, id), *members;
    if (allocation)
        members = cltape_format(
            listing, ".start = %s, .context = %s%s", variable,
            cltape_listing_variable(listing, allocation->context),
            allocation->created_with->id == CLTAPE_ID_clSVMAlloc ? "" : ", .is_usm = true");
    else if (memory.type == CL_MEM_OBJECT_BUFFER)
        members = cltape_format(listing, ".mem = %s", variable);
    else
        members =
            cltape_format(listing, ".mem = %s, .region = {%" PRIu64 ", %" PRIu64 ", %" PRIu64 "}",
                          variable, memory.extent[0], memory.extent[1], memory.extent[2]);
    return cltape_format(listing, "(struct object){%s, .size = %" PRIu64 "}", members, memory.size);
}

/* Fills a new object as the replay did, if kernels may read what nothing wrote there. */
static void fill_new(struct cltape_listing *listing, cltape_id id)
{
    const char *object = listing->masks->fills ? express_object(listing, id) : NULL;
    if (object)
        cltape_emit(listing, "fill_new(%s, %s);", object,
                    listing->masks->has_noise ? "NOISE" : "ZEROES");
}

void cltape_memory_follow(struct cltape_listing *listing, const struct cltape_statement *statement)
{
    struct cltape_exported_memory *host = listing->memory;
    const struct cltape_call *call = &statement->call;
    follow_pending_writes(listing, call);
    if (call->function->operation == CLTAPE_OP_ALLOCATE && statement->target) {
        cltape_emit(listing, "relocate(0x%" PRIx64 ", %" PRIu64 ", %s);", call->result.number,
                    CLTAPE_ARG_NUMBER(call, size), statement->target);
        fill_new(listing, cltape_memory_behind(&listing->walk->state.objects, call, &call->result));
    }
    if (call->function->operation != CLTAPE_OP_CREATE_MEM)
        return;
    struct cltape_memory memory = memory_of(listing, call);
    struct cltape_layout layout;
    if (memory.address && cltape_call_host_layout(call, &memory, &layout))
        cltape_extents_set(&host->host_pointers, layout.start, cltape_layout_end(&layout), host);
    if (!memory.parent && !(memory.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)))
        fill_new(listing, memory.id);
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
    struct cltape_exported_memory *host = listing->memory;
    struct contents contents = {0};
    const struct cltape_layout *layout = &contents.layout;
    if (!cltape_content_size(record))
        return contents;
    contents.layout = cltape_record_layout(record);
    cltape_id object = cltape_value_id(CLTAPE_FIELD(record, CONTENT_OBJECT));
    uint64_t flags = CLTAPE_FIELD(record, CONTENT_FLAGS)->number,
             ticket = CLTAPE_FIELD(record, CONTENT_TICKET)->number;
    bool is_mapped = flags & CLTAPE_CONTENT_MAPPED &&
                     g_hash_table_contains(host->mappings, cltape_pointer(ticket));
    struct block mapping = is_mapped ? mapping_of(listing, ticket) : (struct block){0};
    struct block block = is_mapped ? mapping : block_at(listing, layout->start);
    bool is_drivers = is_mapped || block.name;
    cltape_id owner =
        object ? object
               : (uintptr_t)g_hash_table_lookup(listing->created_mems, cltape_pointer(ticket));
    const char *start =
        mapping.name ? mapping.name : locate(listing, layout->start, layout->start, owner);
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
    contents.is_shared =
        (is_drivers ? !block.is_read_only : overlaps(&host->host_pointers, layout)) &&
        !(flags & CLTAPE_CONTENT_CLOBBERS);
    if (!is_drivers)
        cltape_extents_set(&host->used, layout->start, cltape_layout_end(layout), host);
    return contents;
}

static const char *write_whole(struct cltape_listing *listing, const struct cltape_value *data,
                               size_t size, const char *name)
{
    g_autofree uint8_t *bytes = g_try_malloc(size);
    if (!bytes)
        cltape_listing_refuse(listing, "its data does not fit into memory");
    listing->has_failed = listing->has_failed || !cltape_reader_copy(listing->walk->reader, data, 0,
                                                                     bytes, size, listing->error);
    return listing->has_failed ? "" : cltape_listing_file(listing, name, ".bin", bytes, size);
}

/* kit/support.h describes the file. The base's name needs no escapes. */
static const char *write_patch(struct cltape_listing *listing, const struct cltape_value *data,
                               const struct base_file *base, const char *name)
{
    g_autoptr(GString) patch =
        g_string_new_len(base->literal + 1, (gssize)strlen(base->literal) - 2);
    for (size_t i = 0; i < data->count && !listing->has_failed; i++) {
        size_t offset = i * CLTAPE_CHUNK_SIZE, size = MIN(data->number - offset, CLTAPE_CHUNK_SIZE);
        if (data->chunks[i] == base->chunks[i])
            continue;
        g_string_append_printf(patch, "\n%zu %zu:", offset, size);
        g_string_set_size(patch, patch->len + size);
        listing->has_failed =
            !cltape_reader_copy(listing->walk->reader, data, offset, patch->str + patch->len - size,
                                size, listing->error);
    }
    return cltape_listing_file(listing, name, ".patch", patch->str, patch->len);
}

static const char *write_data(struct cltape_listing *listing, const struct cltape_record *record,
                              const char *name)
{
    size_t size = cltape_content_size(record);
    GBytes *replayed = cltape_masks_output(listing->masks, listing->walk->state.position);
    if (CLTAPE_FIELD(record, CONTENT_FLAGS)->number & CLTAPE_CONTENT_HASHED) {
        if (!replayed)
            cltape_listing_refuse(listing, "it has only hashes of its outputs, and no replay gave "
                                           "the bytes (--on names a target where it matches)");
        return replayed
                   ? cltape_listing_file(listing, name, ".bin", g_bytes_get_data(replayed, NULL),
                                         g_bytes_get_size(replayed))
                   : "";
    }
    const struct cltape_value *data = CLTAPE_FIELD(record, CONTENT_DATA);
    bool may_be_patch = data->type == CLTAPE_VALUE_DATA && size >= SMALLEST_PATCHED;
    const struct base_file *base =
        g_hash_table_lookup(listing->memory->bases, cltape_pointer(size));
    size_t changed = 0;
    for (size_t i = 0; may_be_patch && base && i < data->count; i++)
        changed += data->chunks[i] != base->chunks[i];
    if (may_be_patch && base && changed <= data->count / 2)
        return changed ? write_patch(listing, data, base, name) : base->literal;
    const char *file = write_whole(listing, data, size, name);
    if (may_be_patch) {
        struct base_file *newest = g_malloc(sizeof *newest + data->count * sizeof *data->chunks);
        newest->literal = g_intern_string(file);
        memcpy(newest->chunks, data->chunks, data->count * sizeof *data->chunks);
        g_hash_table_insert(listing->memory->bases, cltape_pointer(size), newest);
    }
    return file;
}

/* The recorded program may have known of a write's end in a way that this one does not repeat. */
static void await_pending_writes(struct cltape_listing *listing, const struct cltape_layout *layout)
{
    for (cltape_id queue;
         !g_hash_table_size(listing->unset_user_events) &&
         (queue = cltape_pending_writes_take_queue(listing->memory->pending_writes, layout));)
        cltape_emit(listing, "ANYHOW(clFinish(%s)); /* a write may still be reading this memory */",
                    cltape_listing_variable(listing, queue));
}

void cltape_memory_load(struct cltape_listing *listing, const struct cltape_record *record)
{
    struct contents contents = find_contents(listing, record);
    if (!contents.place)
        return;
    await_pending_writes(listing, &contents.layout);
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

static void allow_noise(struct cltape_listing *listing)
{
    GHashTable *outputs = listing->masks->noise;
    const struct cltape_noise *noise =
        outputs ? g_hash_table_lookup(outputs, cltape_pointer(listing->walk->state.position))
                : NULL;
    char distance[G_ASCII_DTOSTR_BUF_SIZE], share[G_ASCII_DTOSTR_BUF_SIZE];
    if (noise)
        cltape_emit(listing, "allow_rounding(%" PRIu64 ", %s, %s, %" PRIu64 "U);", noise->elements,
                    g_ascii_formatd(distance, sizeof distance, "%.3g", MIN(noise->distance, 1e308)),
                    g_ascii_formatd(share, sizeof share, "%.3g", noise->share), noise->steps);
}

void cltape_memory_expect(struct cltape_listing *listing, const struct cltape_record *record)
{
    struct contents contents = find_contents(listing, record);
    if (!contents.place)
        return;
    g_autofree char *types = cltape_masks_types(listing->masks, listing->walk->state.position,
                                                cltape_content_size(record));
    bool is_checked = !g_str_equal(types, "x");
    if (!is_checked && !contents.is_shared)
        return;
    const char *name = cltape_format(listing, "data/%s.expected", contents.name),
               *file = write_data(listing, record, name);
    uint64_t call = cltape_call_of_ticket(listing->walk->state.tickets,
                                          CLTAPE_FIELD(record, CONTENT_TICKET)->number);
    if (is_checked) {
        allow_noise(listing);
        cltape_emit(listing, "expect(%s, %s, %s, \"%s after call %" PRIu64 "\");", contents.place,
                    file, express_types(listing, types, name), contents.name, call);
    }
    if (contents.is_shared && types[strspn(types, "b")])
        cltape_emit(listing, "load(%s, %s); /* later inputs build on exactly these bytes */",
                    contents.place, file);
    listing->outputs += is_checked;
}

void cltape_memory_expect_unread(struct cltape_listing *listing, const struct cltape_record *record)
{
    cltape_id id = cltape_value_id(CLTAPE_FIELD(record, CONTENT_OBJECT));
    const char *object = express_object(listing, id);
    g_autofree char *types = cltape_masks_types(listing->masks, listing->walk->state.position,
                                                cltape_content_size(record));
    if (!object || g_str_equal(types, "x"))
        return;
    const char *variable = cltape_listing_variable(listing, id);
    const char *name = cltape_format(listing, "data/%s.expected", variable);
    const char *file = write_data(listing, record, name);
    allow_noise(listing);
    cltape_emit(listing, "expect_contents(%s, %s, %s, \"%s at its end\");", object, file,
                express_types(listing, types, name), variable);
    listing->outputs++;
}
