#include "replayer/observers/launch_text.h"

#include "model/programs/code.h"
#include "replayer/observers/observers.h"

#include <inttypes.h>
#include <string.h>

/* A mark is these bytes, then its fields between tabs, then a new line. One without fields ends
 * text that no launch printed. */
static const char mark[] = "\0cltape";

enum field {
    FIRST_CALL,
    LAST_CALL,
    FUNCTION,
    KERNEL,
    DOUBT,
    FIELD_COUNT
};

/* The launches since the last mark. */
static struct launches {
    uint64_t first_call; /* 0 if there is none */
    struct cltape_site last;
    const char *kernel; /* of them all, or "" */
} unmarked;

static void write_mark(char *fields)
{
    fwrite(mark, sizeof mark, 1, stdout);
    puts(g_strdelimit(fields, "\n", ' '));
    fflush(stdout);
}

static bool may_print(const struct cltape_engine *engine, const struct cltape_call *call)
{
    const struct cltape_object *kernel = CLTAPE_OBJECT(engine, call, kernel, KERNEL);
    if (call->function->operation == CLTAPE_OP_RUN_COMMAND_BUFFER)
        return engine->findings->printer.call;
    return kernel && cltape_function_enqueues(call->function) &&
           cltape_code_may_print(kernel->kernel.program);
}

void cltape_launch_text_before(struct cltape_engine *engine, const struct cltape_call *call)
{
    if (!unmarked.first_call && may_print(engine, call))
        write_mark((char[]){""});
}

void cltape_launch_text_after(struct cltape_engine *engine,
                              const struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    if (may_print(engine, call)) {
        const struct cltape_object *kernel = CLTAPE_OBJECT(engine, call, kernel, KERNEL);
        const char *name = kernel && kernel->kernel.name ? kernel->kernel.name : "";
        bool is_first = !unmarked.first_call;
        unmarked =
            (struct launches){is_first ? call->number : unmarked.first_call, cltape_site_of(call),
                              is_first || g_str_equal(name, unmarked.kernel) ? name : ""};
    }
    if (!unmarked.first_call || !cltape_observer_await_all(engine))
        return;
    /* Some drivers pass the text on only here. */
    if (invocation->queue)
        engine->cl->clFinish(invocation->queue->handle);
    g_autofree char *fields =
        g_strdup_printf("%" PRIu64 "\t%" PRIu64 "\t%u\t%s\t%s", unmarked.first_call,
                        unmarked.last.call, (unsigned)unmarked.last.function->id, unmarked.kernel,
                        engine->why_inconclusive ? engine->why_inconclusive : "");
    write_mark(fields);
    unmarked.first_call = 0;
}

static void clear_text(void *data)
{
    struct cltape_launch_text *text = data;
    g_bytes_unref(text->text);
    g_free(text->doubt);
}

/* A kernel can print anything, so the fields are checked. */
static void add_text(GArray *texts, const char *line, GBytes *bytes, uint64_t calls)
{
    g_auto(GStrv) fields = g_strsplit(line, "\t", FIELD_COUNT);
    guint64 first, last, function;
    if (g_strv_length(fields) != FIELD_COUNT ||
        !g_ascii_string_to_unsigned(fields[FIRST_CALL], 10, 1, calls, &first, NULL) ||
        !g_ascii_string_to_unsigned(fields[LAST_CALL], 10, first, calls, &last, NULL) ||
        !g_ascii_string_to_unsigned(fields[FUNCTION], 10, 0, CLTAPE_FUNCTION_COUNT - 1, &function,
                                    NULL))
        return;
    struct cltape_launch_text text = {
        first, {last, (uint32_t)function, ""}, g_bytes_ref(bytes), g_strdup(fields[DOUBT])};
    g_strlcpy(text.printer.kernel, fields[KERNEL], sizeof text.printer.kernel);
    g_array_append_val(texts, text);
}

GArray *cltape_launch_texts_split(GBytes *printed, uint64_t calls)
{
    size_t size = 0;
    const char *all = printed ? g_bytes_get_data(printed, &size) : NULL;
    GArray *texts = g_array_new(false, false, sizeof(struct cltape_launch_text));
    g_array_set_clear_func(texts, clear_text);
    for (size_t at = 0; at < size;) {
        const char *start = memmem(all + at, size - at, mark, sizeof mark);
        const char *end = start ? memchr(start, '\n', size - (size_t)(start - all)) : NULL;
        if (!end)
            break;
        g_autofree char *line = g_strndup(start + sizeof mark, (size_t)(end - start) - sizeof mark);
        g_autoptr(GBytes) bytes = g_bytes_new_from_bytes(printed, at, (size_t)(start - all) - at);
        add_text(texts, line, bytes, calls);
        at = (size_t)(end - all) + 1;
    }
    return texts;
}
