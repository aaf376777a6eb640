#include "replayer/compare/writer.h"

#include <glib.h>

const struct cltape_writer cltape_host_writer = {"", (const char[]){CLTAPE_UNTYPED, '\0'}, 1, 0, 0};

static guint hash_writer(const void *data)
{
    const struct cltape_writer *writer = data;
    return (g_direct_hash(writer->kernel) * 31 + g_direct_hash(writer->shape)) * 31 +
           (guint)writer->phase;
}

static gboolean is_same_writer(const void *first, const void *second)
{
    const struct cltape_writer *a = first, *b = second;
    return a->kernel == b->kernel && a->shape == b->shape && a->phase == b->phase &&
           a->other_types == b->other_types;
}

static const struct cltape_writer *intern(struct cltape_writer wanted)
{
    static GHashTable *writers;
    if (!writers)
        writers = g_hash_table_new(hash_writer, is_same_writer);
    struct cltape_writer *writer = g_hash_table_lookup(writers, &wanted);
    if (!writer)
        g_hash_table_add(writers, writer = g_memdup2(&wanted, sizeof wanted));
    return writer;
}

const struct cltape_writer *cltape_writer_get(const char *kernel, const char *shape, uint64_t start)
{
    uint64_t stride = MAX(cltape_shape_size(shape), 1);
    return intern((struct cltape_writer){kernel, shape, stride, start % stride, 0});
}

const struct cltape_writer *cltape_writer_with_other_types(const struct cltape_writer *writer,
                                                           unsigned other_types)
{
    struct cltape_writer wanted = *writer;
    wanted.other_types |= other_types;
    return wanted.other_types == writer->other_types ? writer : intern(wanted);
}

const struct cltape_writer *cltape_writer_moved(const struct cltape_writer *writer, uint64_t from,
                                                uint64_t to)
{
    uint64_t stride = writer ? writer->stride : 1;
    if (from % stride == to % stride)
        return writer;
    struct cltape_writer wanted = *writer;
    wanted.phase = (writer->phase + to % stride + stride - from % stride) % stride;
    return intern(wanted);
}
