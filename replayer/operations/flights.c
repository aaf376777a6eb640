#include "replayer/operations/flights.h"

struct launch {
    uint64_t command;
    struct cltape_flight *flight; /* NULL once it has landed */
};

/* The kernel's entry in the findings, or NULL if they are all in use. */
static struct cltape_flight *flight_of(struct cltape_engine *engine, const char *kernel)
{
    struct cltape_flight *flights = engine->findings->flights;
    for (size_t i = 0; i < CLTAPE_MOST_FLIGHTS && engine->flight_names[i]; i++)
        if (engine->flight_names[i] == kernel)
            return &flights[i];
    for (size_t i = 0; i < CLTAPE_MOST_FLIGHTS; i++) {
        if (flights[i].launches == 0) {
            engine->flight_names[i] = kernel;
            g_strlcpy(flights[i].kernel, kernel, sizeof flights[i].kernel);
            return &flights[i];
        }
    }
    return NULL;
}

void cltape_flights_take_off(struct cltape_engine *engine, struct cltape_object *queue,
                             uint64_t command, const char *kernel)
{
    struct launch launch = {command, queue ? flight_of(engine, kernel) : NULL};
    if (!launch.flight)
        return;
    launch.flight->launches++;
    launch.flight->last_call = engine->site.call;
    if (!queue->queue.launches)
        queue->queue.launches = g_array_new(false, false, sizeof launch);
    g_array_append_val(queue->queue.launches, launch);
}

void cltape_flights_land(struct cltape_object *queue, uint64_t first, uint64_t last)
{
    GArray *list = queue->queue.launches;
    if (!list)
        return;
    struct launch *launches = (void *)list->data;
    guint *oldest = &queue->queue.first_launch;
    for (guint i = *oldest; i < list->len && launches[i].command <= last; i++) {
        if (launches[i].flight && launches[i].command >= first) {
            launches[i].flight->launches--;
            launches[i].flight = NULL;
        }
        *oldest += i == *oldest && !launches[i].flight;
    }
    if (*oldest > list->len / 2) {
        g_array_remove_range(list, 0, *oldest);
        *oldest = 0;
    }
}
