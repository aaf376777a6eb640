#include "objects.h"

#include "fatal.h"
#include "layers.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

/* Every object of an ICD begins like this. */
struct object {
    const cl_icd_dispatch *dispatch;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *notes_by_object;

static int compare_notes(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct notes *)left)->object;
    uintptr_t b = (uintptr_t)((const struct notes *)right)->object;
    return (a > b) - (a < b);
}

static struct notes *find_notes(const void *object)
{
    pthread_mutex_lock(&lock);
    struct notes **node = tfind(&(struct notes){.object = object}, &notes_by_object, compare_notes);
    struct notes *notes = node ? *node : NULL;
    pthread_mutex_unlock(&lock);
    return notes;
}

/* Most objects are destroyed without notice, so their notes stay until the address is used
 * again. */
static void clear_stale_notes(const void *object)
{
    struct notes *notes = find_notes(object);
    if (notes) {
        free(notes->context.properties);
        free(notes->program.options);
        free(notes->kernel.arguments);
        pthread_mutex_lock(&lock);
        *notes = (struct notes){.object = object};
        pthread_mutex_unlock(&lock);
    }
}

bool object_is_ours(const void *object)
{
    return object && ((const struct object *)object)->dispatch == &faulty_dispatch;
}

void *object_adopt(void *object)
{
    if (object) {
        clear_stale_notes(object);
        ((struct object *)object)->dispatch = &faulty_dispatch;
    }
    return object;
}

const struct notes *notes_read(const void *object)
{
    static const struct notes blank;
    const struct notes *notes = object_is_ours(object) ? find_notes(object) : NULL;
    return notes ? notes : &blank;
}

struct notes *notes_edit(const void *object)
{
    struct notes *notes = find_notes(object);
    if (notes)
        return notes;

    notes = allocate(1, sizeof(*notes));
    notes->object = object;
    pthread_mutex_lock(&lock);
    if (!tsearch(notes, &notes_by_object, compare_notes))
        fatal("out of memory");
    pthread_mutex_unlock(&lock);
    return notes;
}
