#include "model/prescan/usage.h"

#include "common/patterns.h"
#include "format/call/build_options.h"
#include "format/call/info.h"
#include "format/trace/reader.h"
#include "model/calls/calls.h"

/* For an image this is only the start of its bytes, which is enough to see a pointer used twice. */
static bool find_host_range(const struct cltape_call *call, struct cltape_range *range)
{
    struct cltape_layout layout;
    if (!cltape_call_host_layout(call, &(struct cltape_memory){0}, &layout))
        return false;
    *range = (struct cltape_range){.begin = layout.start, .end = cltape_layout_end(&layout)};
    return true;
}

static void end_read(struct cltape_usage *usage, uint64_t ticket)
{
    struct cltape_range *range =
        usage->pending_reads ? g_hash_table_lookup(usage->pending_reads, cltape_pointer(ticket))
                             : NULL;
    if (!range)
        return;
    cltape_ranges_remove(&usage->destinations, range);
    g_hash_table_remove(usage->pending_reads, cltape_pointer(ticket));
}

static void begin_read(struct cltape_usage *usage, const struct cltape_call *call)
{
    struct cltape_range range;
    if (CLTAPE_ARG_NUMBER(call, blocking) || !find_host_range(call, &range))
        return;
    if (!usage->pending_reads)
        usage->pending_reads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    end_read(usage, call->ticket); /* a damaged trace may repeat one */
    struct cltape_range *kept = g_memdup2(&range, sizeof range);
    cltape_ranges_insert(&usage->destinations, kept);
    g_hash_table_insert(usage->pending_reads, cltape_pointer(call->ticket), kept);
}

static bool has_quoted_folder(const char *options)
{
    for (struct cltape_build_option option; cltape_build_option_next(&options, false, &option);)
        if (cltape_build_option_is_quoted_folder(&option))
            return true;
    return false;
}

/* A call counts from its start, since the fault may be that it never returns. */
static void see_call(struct cltape_usage *usage, const struct cltape_call *call)
{
    const struct cltape_function *function = call->function;
    struct cltape_range source;
    if (function->id < CLTAPE_FUNCTION_COUNT)
        usage->functions[function->id] = true;
    usage->uses[CLTAPE_USE_LAUNCHES] |= function->operation == CLTAPE_OP_LAUNCH ||
                                        function->operation == CLTAPE_OP_RUN_COMMAND_BUFFER;
    usage->uses[CLTAPE_USE_BUILDS] |= function->operation == CLTAPE_OP_BUILD;
    if (function->operation == CLTAPE_OP_BUILD &&
        has_quoted_folder(cltape_value_text(CLTAPE_ARG(call, options))))
        usage->uses[CLTAPE_USE_QUOTED_INCLUDES] = true;
    if (function->operation == CLTAPE_OP_WRITE && usage->destinations.root &&
        find_host_range(call, &source) &&
        cltape_ranges_next(&usage->destinations, source.begin, source.end, NULL))
        usage->uses[CLTAPE_USE_WRITES_FROM_PENDING_READS] = true;
}

static void see_memory(struct cltape_usage *usage, const struct cltape_record *record)
{
    struct cltape_layout host;
    struct cltape_memory image = cltape_record_memory(record);
    if (!image.element_size)
        return;
    usage->uses[CLTAPE_USE_IMAGE_ARRAYS] |=
        image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY || image.type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    usage->uses[CLTAPE_USE_IMAGES_FROM_BUFFERS] |= image.parent != 0;
    if (record->call && CLTAPE_HAS(record->call->function, ptr) &&
        cltape_call_host_layout(record->call, &image, &host))
        usage->uses[CLTAPE_USE_PADDED_IMAGES] |=
            cltape_layout_end(&host) - host.start > cltape_layout_size(&host);
}

/* A driver names a typedef and not its type, so any type that is not built in counts. */
static bool is_struct(const struct cltape_value *parameter)
{
    static GRegex *built_in;
    if (!built_in)
        built_in = g_regex_new(
            "^((u|unsigned )?(char|short|int|long)|half|float|double)[0-9]*$|^(sampler|queue)_t$",
            G_REGEX_RAW, 0, NULL);
    return cltape_info_number(parameter, CL_KERNEL_ARG_ADDRESS_QUALIFIER) ==
               CL_KERNEL_ARG_ADDRESS_PRIVATE &&
           !g_regex_match(built_in, cltape_info_text(parameter, CL_KERNEL_ARG_TYPE_NAME), 0, NULL);
}

static void see_kernel(struct cltape_usage *usage, const struct cltape_value *parameters)
{
    for (size_t i = 0; i < cltape_value_length(parameters); i++)
        usage->uses[CLTAPE_USE_STRUCT_ARGUMENTS] |= is_struct(&parameters->items[i]);
}

void cltape_usage_follow(struct cltape_usage *usage, const struct cltape_record *record)
{
    switch (record->type) {
    case CLTAPE_RECORD_ENTER:
        see_call(usage, record->call);
        break;
    case CLTAPE_RECORD_LEAVE:
        if (record->call->function->operation == CLTAPE_OP_READ &&
            record->call->status == CL_SUCCESS)
            begin_read(usage, record->call);
        break;
    case CLTAPE_RECORD_OUTPUT:
        end_read(usage, CLTAPE_FIELD(record, CONTENT_TICKET)->number);
        break;
    case CLTAPE_RECORD_MEMORY:
        see_memory(usage, record);
        break;
    case CLTAPE_RECORD_KERNEL:
        see_kernel(usage, CLTAPE_FIELD(record, KERNEL_PARAMETERS));
        break;
    default:
        break;
    }
}

bool cltape_usage_needs_all_blocks(char *const *alternatives)
{
    for (; *alternatives; alternatives++)
        for (size_t use = CLTAPE_FIRST_UNSKIMMED_USE; use < CLTAPE_USE_COUNT; use++)
            if (cltape_patterns_match((char *[]){*alternatives + strspn(*alternatives, "! "), NULL},
                                      (const char *[]){cltape_usage_words[use], NULL},
                                      CLTAPE_WHOLE))
                return true;
    return false;
}

void cltape_usage_read(struct cltape_usage *usage, const char *trace, bool needs_all_blocks)
{
    struct cltape_error error;
    struct cltape_record record;
    struct cltape_reader *reader = cltape_reader_open(trace, &error);
    if (reader && !needs_all_blocks)
        cltape_reader_skim(reader, UINT64_MAX);
    while (reader && cltape_reader_next(reader, &record, &error) == CLTAPE_READ_RECORD)
        cltape_usage_follow(usage, &record);
    if (reader)
        cltape_reader_close(reader);
}

void cltape_usage_release(struct cltape_usage *usage)
{
    g_clear_pointer(&usage->pending_reads, g_hash_table_unref);
}

const char **cltape_usage_names(const struct cltape_usage *usage)
{
    const char **names = g_new0(const char *, CLTAPE_USE_COUNT + CLTAPE_FUNCTION_COUNT + 1);
    size_t count = 0;
    for (size_t use = 0; use < CLTAPE_USE_COUNT; use++)
        if (usage->uses[use])
            names[count++] = cltape_usage_words[use];
    for (size_t id = 0; id < CLTAPE_FUNCTION_COUNT; id++)
        if (usage->functions[id])
            names[count++] = cltape_functions[id].name;
    return names;
}
