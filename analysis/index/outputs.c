#include "analysis/index/outputs.h"

#include "format/call/info.h"
#include "model/programs/code.h"

#include <math.h>

/* Where some bytes come from. */
struct origin {
    uint64_t call;      /* that delivers them */
    const char *kernel; /* or NULL */
    const char *shape;  /* or NULL */
};

struct declared_parameter {
    const char *shape; /* or NULL */
    bool is_read_only;
};

struct number_summary {
    uint64_t elements, nans, infinities;
    double minimum, maximum; /* of the finite ones */
    bool has_nonzero_byte;
};

struct cltape_output_indexer {
    struct cltape_walk *walk;
    struct cltape_inserter *inserter;
    GHashTable *parameters; /* an array of declared_parameter by kernel */
    GHashTable *objects;    /* an origin by the object that owns the bytes */
    GHashTable *transfers;  /* an origin by ticket */
    GHashTable *chunks;     /* a number_summary by chunk and shape, since outputs repeat them */
};

static const struct number_summary no_numbers = {.minimum = INFINITY, .maximum = -INFINITY};

struct cltape_output_indexer *cltape_output_indexer_create(struct cltape_walk *walk,
                                                           struct cltape_inserter *inserter)
{
    struct cltape_output_indexer indexer = {
        walk,
        inserter,
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        g_hash_table_new_full(NULL, NULL, NULL, g_free),
        g_hash_table_new_full(NULL, NULL, NULL, g_free),
        g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    return g_memdup2(&indexer, sizeof indexer);
}

void cltape_output_indexer_destroy(struct cltape_output_indexer *indexer)
{
    g_hash_table_unref(indexer->parameters);
    g_hash_table_unref(indexer->objects);
    g_hash_table_unref(indexer->transfers);
    g_hash_table_unref(indexer->chunks);
    g_free(indexer);
}

static struct origin *origin_of(struct cltape_output_indexer *indexer, cltape_id object)
{
    struct cltape_memory memory = cltape_memory_description(&indexer->walk->state.objects, object);
    void *key = cltape_pointer(memory.parent ? memory.parent : object);
    struct origin *origin = g_hash_table_lookup(indexer->objects, key);
    if (!origin)
        g_hash_table_insert(indexer->objects, key, origin = g_new0(struct origin, 1));
    if (memory.element_size)
        origin->shape = cltape_shape_of(cltape_element_of_channel(memory.channel_type));
    return origin;
}

/* The source tells what the driver did not. */
static GArray *declare_parameters(const struct cltape_state *state,
                                  const struct cltape_recorded_object *kernel)
{
    const struct cltape_value *infos = &kernel->kernel.parameters;
    const char *name = cltape_state_kernel_name(state, kernel->id);
    const char *list =
        name && !cltape_value_length(cltape_value_item(infos, 0))
            ? cltape_code_parameters(
                  cltape_program_table_find(&state->program_table, kernel->owner), name)
            : NULL;
    g_auto(GStrv) declarations = g_strsplit(list ? list : "", ",", -1);
    bool is_in_source = g_strv_length(declarations) == infos->count;
    GArray *parameters = g_array_new(false, false, sizeof(struct declared_parameter));
    for (size_t i = 0; i < infos->count; i++) {
        const char *shape = cltape_shape_of_pointee(
            is_in_source ? declarations[i]
                         : cltape_info_text(&infos->items[i], CL_KERNEL_ARG_TYPE_NAME));
        struct declared_parameter parameter = {
            *shape == CLTAPE_UNTYPED ? NULL : shape,
            is_in_source ? cltape_declaration_is_read_only(declarations[i])
                         : cltape_info_is_read_only(&infos->items[i])};
        g_array_append_val(parameters, parameter);
    }
    return parameters;
}

static void follow_launch(struct cltape_output_indexer *indexer, const struct cltape_call *call)
{
    const struct cltape_state *state = &indexer->walk->state;
    const struct cltape_recorded_object *kernel =
        CLTAPE_FIND(state, KERNEL, CLTAPE_ARG_ID(call, kernel));
    if (!kernel)
        return;
    GArray *parameters = g_hash_table_lookup(indexer->parameters, cltape_pointer(kernel->id));
    if (!parameters)
        g_hash_table_insert(indexer->parameters, cltape_pointer(kernel->id),
                            parameters = declare_parameters(state, kernel));
    for (guint i = 0; i < MIN(parameters->len, kernel->kernel.argument_count); i++) {
        struct declared_parameter parameter =
            g_array_index(parameters, struct declared_parameter, i);
        cltape_id object = kernel->kernel.arguments[i].object;
        if (!object)
            continue;
        struct origin *origin = origin_of(indexer, object);
        bool writes =
            !parameter.is_read_only &&
            !(cltape_memory_description(&state->objects, object).flags & CL_MEM_READ_ONLY);
        if (writes)
            origin->kernel = cltape_state_kernel_name(state, kernel->id);
        if (parameter.shape && (writes || !origin->shape))
            origin->shape = parameter.shape;
    }
}

static void follow_transfer(struct cltape_output_indexer *indexer, const struct cltape_call *call)
{
    const struct cltape_transfer *transfer = &indexer->walk->state.transfers.latest;
    if (!transfer->object || transfer->direction == CLTAPE_NO_TRANSFER ||
        call->function->operation == CLTAPE_OP_CREATE_MEM)
        return;
    struct origin *origin = origin_of(indexer, transfer->object);
    if (transfer->direction == CLTAPE_TO_HOST) {
        origin->call = call->number;
        g_hash_table_insert(indexer->transfers, cltape_pointer(call->ticket),
                            g_memdup2(origin, sizeof *origin));
    } else if (transfer->source) {
        const struct origin *source = origin_of(indexer, transfer->source);
        origin->kernel = source->kernel;
        origin->shape = source->shape ? source->shape : origin->shape;
    } else if (transfer->bytes >=
               cltape_memory_description(&indexer->walk->state.objects, transfer->object).size) {
        origin->kernel = NULL;
    }
}

static struct number_summary summarise(const char *shape, const uint8_t *bytes, size_t size)
{
    struct number_summary summary = no_numbers;
    summary.has_nonzero_byte = *bytes || memcmp(bytes, bytes + 1, size - 1) != 0;
    const char *member = shape;
    for (size_t at = 0, width; at + (width = cltape_elements[(size_t)*member].width) <= size;
         at += width, member = member[1] ? member + 1 : shape) {
        if (*member == CLTAPE_PADDING)
            continue;
        double value = cltape_element_value((enum cltape_element) * member, bytes + at);
        summary.elements++;
        summary.nans += isnan(value) != 0;
        summary.infinities += isinf(value) != 0;
        if (isfinite(value)) {
            summary.minimum = MIN(summary.minimum, value);
            summary.maximum = MAX(summary.maximum, value);
        }
    }
    return summary;
}

/* Adds the part of the data that begins at a multiple of the size of a chunk. */
static bool add_part(struct cltape_output_indexer *indexer, const struct cltape_value *data,
                     uint64_t offset, size_t size, const char *shape, struct number_summary *sum,
                     struct cltape_error *error)
{
    /* A declared shape has one type of number, with or without padding. */
    bool is_chunk = data->type == CLTAPE_VALUE_DATA && size == CLTAPE_CHUNK_SIZE;
    void *key =
        is_chunk ? cltape_pointer((data->chunks[offset / CLTAPE_CHUNK_SIZE] * CLTAPE_ELEMENT_COUNT +
                                   (uint64_t)*shape) *
                                      2 +
                                  (shape[1] != 0))
                 : NULL;
    const struct number_summary *known = key ? g_hash_table_lookup(indexer->chunks, key) : NULL;
    uint8_t bytes[CLTAPE_CHUNK_SIZE];
    if (!known && !cltape_reader_copy(indexer->walk->reader, data, offset, bytes, size, error))
        return false;
    struct number_summary part = known ? *known : summarise(shape, bytes, size);
    if (key && !known)
        g_hash_table_insert(indexer->chunks, key, g_memdup2(&part, sizeof part));
    *sum = (struct number_summary){
        sum->elements + part.elements,     sum->nans + part.nans,
        sum->infinities + part.infinities, MIN(sum->minimum, part.minimum),
        MAX(sum->maximum, part.maximum),   sum->has_nonzero_byte || part.has_nonzero_byte};
    return true;
}

/* A normalised number is given as a kernel reads it. */
static struct cltape_cell bound(enum cltape_element element, double value)
{
    const struct cltape_element_type *type = &cltape_elements[element];
    if (!isfinite(value) || !type->type_class || type->packing[0])
        return CLTAPE_NO_CELL;
    return cltape_cell_real(type->type_class == CLTAPE_NORMALISED
                                ? MAX(value / cltape_element_full_scale(element), -1)
                                : value);
}

static void add_output(struct cltape_output_indexer *indexer, const struct cltape_record *record,
                       struct cltape_error *error)
{
    cltape_id object = cltape_value_id(CLTAPE_FIELD(record, CONTENT_OBJECT));
    const struct origin *delivered = g_hash_table_lookup(
        indexer->transfers, cltape_pointer(CLTAPE_FIELD(record, CONTENT_TICKET)->number));
    struct origin origin = delivered ? *delivered : *origin_of(indexer, object);
    if (!delivered)
        origin.call = record->call ? record->call->number : indexer->walk->state.calls;
    const char *shape = origin.shape ? origin.shape : cltape_shape_of(CLTAPE_UNTYPED);
    enum cltape_element element = (enum cltape_element) * shape;
    bool has_bytes = !(CLTAPE_FIELD(record, CONTENT_FLAGS)->number & CLTAPE_CONTENT_HASHED);
    bool has_numbers = has_bytes && cltape_elements[element].type_class;
    uint64_t size = cltape_content_size(record);
    struct number_summary sum = no_numbers;
    for (uint64_t at = 0; has_bytes && at < size && !indexer->walk->failed; at += CLTAPE_CHUNK_SIZE)
        indexer->walk->failed = !add_part(indexer, CLTAPE_FIELD(record, CONTENT_DATA), at,
                                          MIN(size - at, CLTAPE_CHUNK_SIZE), shape, &sum, error);
    CLTAPE_INSERT(
        indexer->inserter, OUTPUTS, cltape_cell_nonzero(origin.call), cltape_cell_object(object),
        cltape_cell_text(origin.kernel),
        cltape_cell_text(cltape_elements[element].type_class ? cltape_elements[element].name
                                                             : NULL),
        cltape_cell_number(has_bytes ? sum.elements : size / cltape_elements[element].width),
        has_numbers ? cltape_cell_number(sum.nans) : CLTAPE_NO_CELL,
        has_numbers ? cltape_cell_number(sum.infinities) : CLTAPE_NO_CELL,
        bound(element, sum.minimum), bound(element, sum.maximum),
        has_bytes ? cltape_cell_number(!sum.has_nonzero_byte) : CLTAPE_NO_CELL);
}

void cltape_output_indexer_follow(struct cltape_output_indexer *indexer, struct cltape_error *error)
{
    const struct cltape_record *record = &indexer->walk->record;
    const GPtrArray *released = indexer->walk->state.objects.released;
    if (record->type == CLTAPE_RECORD_OUTPUT)
        add_output(indexer, record, error);
    if (record->type != CLTAPE_RECORD_LEAVE || !cltape_call_succeeded(record->call))
        return;
    if (record->call->function->operation == CLTAPE_OP_LAUNCH)
        follow_launch(indexer, record->call);
    else
        follow_transfer(indexer, record->call);
    for (guint i = 0; i < released->len; i++) {
        void *key = cltape_pointer(((const struct cltape_recorded_object *)released->pdata[i])->id);
        g_hash_table_remove(indexer->parameters, key);
        g_hash_table_remove(indexer->objects, key);
    }
}
