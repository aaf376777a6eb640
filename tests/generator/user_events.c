#include "tests/generator/user_events.h"

#include "tests/generator/random.h"

#include <pthread.h>
#include <unistd.h>

enum {
    MAX_USER_EVENTS = 64,
    COMPLETER_DELAY_US = 2000,
};

static cl_event user_events[MAX_USER_EVENTS];
static size_t user_event_count;
static user_event_set incomplete;

static pthread_t completer;
static user_event_set left_to_completer;

bool user_events_exhausted(void)
{
    return user_event_count == MAX_USER_EVENTS;
}

cl_event user_event_create(user_event_set *set)
{
    cl_int status;
    cl_event user_event = clCreateUserEvent(session.context, &status);
    CHECK(status);
    *set |= (user_event_set)1 << user_event_count;
    incomplete |= (user_event_set)1 << user_event_count;
    return user_events[user_event_count++] = user_event;
}

/* The newest go first, so that later commands get ahead wherever the order allows it. */
void user_events_complete(user_event_set set)
{
    for (size_t i = user_event_count; i-- > 0;) {
        if (set & incomplete & ((user_event_set)1 << i))
            CHECK(clSetUserEventStatus(user_events[i], CL_COMPLETE));
    }
    incomplete &= ~set;
}

void user_events_complete_all(void)
{
    user_events_complete(incomplete);
}

void user_events_release_completed(void)
{
    for (size_t i = 0; i < user_event_count; i++) {
        if (user_events[i] && !(incomplete & ((user_event_set)1 << i))) {
            CHECK(clReleaseEvent(user_events[i]));
            user_events[i] = NULL;
        }
    }
}

static void *complete_later(void *unused)
{
    usleep(COMPLETER_DELAY_US);
    user_events_complete(left_to_completer);
    return unused;
}

void user_events_begin_wait(user_event_set set)
{
    if ((set & incomplete) && random_one_in(3)) {
        left_to_completer = set & incomplete;
        CHECK(pthread_create(&completer, NULL, complete_later, NULL));
    } else {
        user_events_complete(set);
    }
}

void user_events_end_wait(void)
{
    if (left_to_completer)
        CHECK(pthread_join(completer, NULL));
    left_to_completer = 0;
}
