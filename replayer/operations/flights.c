#include "replayer/operations/flights.h"

struct launch {
    uint64_t command;
    struct cltape_flight *flight;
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
    g_queue_push_tail(&queue->queue.launches, g_memdup2(&launch, sizeof launch));
}

void cltape_flights_land(struct cltape_object *queue, uint64_t first, uint64_t last)
{
    for (GList *link = queue->queue.launches.head, *next; link; link = next) {
        struct launch *launch = link->data;
        next = link->next;
        if (launch->command > last)
            return;
        if (launch->command >= first) {
            launch->flight->launches--;
            g_free(launch);
            g_queue_delete_link(&queue->queue.launches, link);
        }
    }
}
