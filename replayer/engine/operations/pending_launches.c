#include "replayer/engine/operations/pending_launches.h"

struct launch {
    uint64_t command;
    struct cltape_pending_launch *pending_launch; /* NULL once it has landed */
};

/* The kernel's entry in the findings, or NULL if they are all in use. */
static struct cltape_pending_launch *pending_launch_of(struct cltape_engine *engine,
                                                       const char *kernel)
{
    struct cltape_pending_launch *pending_launches = engine->findings->pending_launches;
    for (size_t i = 0; i < CLTAPE_MOST_PENDING_LAUNCHES && engine->pending_launch_names[i]; i++)
        if (engine->pending_launch_names[i] == kernel)
            return &pending_launches[i];
    for (size_t i = 0; i < CLTAPE_MOST_PENDING_LAUNCHES; i++) {
        if (pending_launches[i].launches == 0) {
            engine->pending_launch_names[i] = kernel;
            g_strlcpy(pending_launches[i].kernel, kernel, sizeof pending_launches[i].kernel);
            return &pending_launches[i];
        }
    }
    return NULL;
}

void cltape_pending_launches_add(struct cltape_engine *engine, struct cltape_object *queue,
                                 uint64_t command, const char *kernel)
{
    struct launch launch = {command, queue ? pending_launch_of(engine, kernel) : NULL};
    if (!launch.pending_launch)
        return;
    launch.pending_launch->launches++;
    launch.pending_launch->last_call = engine->site.call;
    if (!queue->queue.launches)
        queue->queue.launches = g_array_new(false, false, sizeof launch);
    g_array_append_val(queue->queue.launches, launch);
}

void cltape_pending_launches_complete(struct cltape_object *queue, uint64_t first, uint64_t last)
{
    GArray *list = queue->queue.launches;
    if (!list)
        return;
    struct launch *launches = (void *)list->data;
    guint *oldest = &queue->queue.first_launch;
    for (guint i = *oldest; i < list->len && launches[i].command <= last; i++) {
        if (launches[i].pending_launch && launches[i].command >= first) {
            launches[i].pending_launch->launches--;
            launches[i].pending_launch = NULL;
        }
        *oldest += i == *oldest && !launches[i].pending_launch;
    }
    if (*oldest > list->len / 2) {
        g_array_remove_range(list, 0, *oldest);
        *oldest = 0;
    }
}
