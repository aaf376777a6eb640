#include "tests/generator/gates.h"

#include "tests/generator/random.h"

#include <pthread.h>
#include <unistd.h>

enum {
    MAX_GATES = 64,
    OPENER_DELAY_US = 2000,
};

static cl_event gates[MAX_GATES];
static size_t gate_count;
static gate_set closed;

static pthread_t opener;
static gate_set left_to_opener;

bool gates_exhausted(void)
{
    return gate_count == MAX_GATES;
}

cl_event gate_create(gate_set *set)
{
    cl_int status;
    cl_event gate = clCreateUserEvent(session.context, &status);
    CHECK(status);
    *set |= (gate_set)1 << gate_count;
    closed |= (gate_set)1 << gate_count;
    return gates[gate_count++] = gate;
}

/* Newest first, so that later commands get ahead wherever the order allows it. */
void gates_open(gate_set set)
{
    for (size_t i = gate_count; i-- > 0;) {
        if (set & closed & ((gate_set)1 << i))
            CHECK(clSetUserEventStatus(gates[i], CL_COMPLETE));
    }
    closed &= ~set;
}

void gates_open_all(void)
{
    gates_open(closed);
}

void gates_release_opened(void)
{
    for (size_t i = 0; i < gate_count; i++) {
        if (gates[i] && !(closed & ((gate_set)1 << i))) {
            CHECK(clReleaseEvent(gates[i]));
            gates[i] = NULL;
        }
    }
}

static void *open_later(void *unused)
{
    usleep(OPENER_DELAY_US);
    gates_open(left_to_opener);
    return unused;
}

void gates_begin_wait(gate_set set)
{
    if ((set & closed) && random_one_in(3)) {
        left_to_opener = set & closed;
        CHECK(pthread_create(&opener, NULL, open_later, NULL));
    } else {
        gates_open(set);
    }
}

void gates_end_wait(void)
{
    if (left_to_opener)
        CHECK(pthread_join(opener, NULL));
    left_to_opener = 0;
}
