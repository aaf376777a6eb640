#include "replayer/oclgrind/launch.h"

enum {
    USUAL_GROUP_SIZE = 64,
    LANDMARKS = 5,
};

static void archive_argument(struct cltape_archive *archive, void *member)
{
    cltape_archive_gbytes(archive, &((struct cltape_launch_argument *)member)->bytes);
}

void cltape_launch_archive(struct cltape_archive *archive, void *member)
{
    struct cltape_launch *launch = cltape_archive_object(archive, member, sizeof *launch);
    cltape_archive_name(archive, &launch->kernel);
    cltape_archive_array(archive, &launch->arguments, archive_argument);
}

bool cltape_launch_uses(const struct cltape_launch *launch, size_t index, bool writes)
{
    cltape_id object = cltape_launch_argument(launch, index)->memory.id;
    for (guint i = 0; i < launch->arguments->len; i++) {
        const struct cltape_launch_argument *other = cltape_launch_argument(launch, i);
        if (other->memory.id == object && (writes ? other->is_written : other->is_read))
            return true;
    }
    return false;
}

uint64_t cltape_address_object(uint64_t address, int64_t *offset)
{
    uint64_t number = (address + (UINT64_C(1) << (CLTAPE_OFFSET_BITS - 1))) >> CLTAPE_OFFSET_BITS;
    *offset = (int64_t)(address - (number << CLTAPE_OFFSET_BITS));
    return number;
}

int cltape_launch_find_object(const struct cltape_launch *launch, uint64_t number)
{
    uint64_t last = CLTAPE_CONTROL_OBJECT;
    for (guint i = 0; i < launch->arguments->len; i++)
        if (cltape_launch_has_object_at(launch, i) && ++last == number)
            return (int)i;
    return -1;
}

static uint64_t product_of(const uint64_t counts[3])
{
    uint64_t product;
    return __builtin_mul_overflow(counts[0], counts[1], &product) ||
                   __builtin_mul_overflow(product, counts[2], &product)
               ? UINT64_MAX
               : product;
}

uint64_t cltape_launch_count_groups(const struct cltape_launch *launch, uint64_t counts[3])
{
    for (size_t axis = 0; axis < 3; axis++) {
        uint64_t global = launch->global_size[axis], local = launch->local_size[axis];
        counts[axis] = global / local + (global % local != 0);
    }
    return product_of(counts);
}

void cltape_launch_choose_local_size(struct cltape_launch *launch)
{
    uint64_t room = USUAL_GROUP_SIZE;
    for (size_t axis = 0; axis < 3; axis++) {
        uint64_t size = room;
        while (launch->global_size[axis] % size)
            size--;
        launch->local_size[axis] = size;
        room /= size;
    }
}

struct group_choice {
    const uint64_t *counts;
    uint64_t wanted;
    GArray *ids;
    GHashTable *chosen; /* their linear ids */
};

static void add_group(struct group_choice *choice, const uint64_t id[3])
{
    uint64_t linear = id[0] + choice->counts[0] * (id[1] + choice->counts[1] * id[2]);
    if (choice->ids->len < choice->wanted &&
        g_hash_table_add(choice->chosen, cltape_pointer(linear)))
        g_array_append_vals(choice->ids, id, 1);
}

/* Adds each group that is at one of the first `landmarks` on every axis. */
static void add_landmarks(struct group_choice *choice, unsigned landmarks)
{
    for (unsigned combination = 0; combination < landmarks * landmarks * landmarks; combination++) {
        uint64_t id[3];
        for (unsigned axis = 0, rest = combination; axis < 3; axis++, rest /= landmarks) {
            uint64_t last = choice->counts[axis] - 1;
            const uint64_t places[LANDMARKS] = {0, last, MIN(last, 1), last / 2,
                                                last - MIN(last, 1)};
            id[axis] = places[rest % landmarks];
        }
        add_group(choice, id);
    }
}

static void add_neighbourhood(struct group_choice *choice, const uint64_t middle[3])
{
    add_group(choice, middle);
    for (unsigned side = 0; side < 6; side++) {
        uint64_t id[3] = {middle[0], middle[1], middle[2]};
        id[side / 2] += side % 2 ? 1 : UINT64_MAX;
        if (id[side / 2] < choice->counts[side / 2])
            add_group(choice, id);
    }
}

GArray *cltape_groups_choose(const uint64_t counts[3], uint64_t wanted, const uint64_t *suspect)
{
    uint64_t total = product_of(counts);
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    struct group_choice choice = {counts, MIN(wanted, total),
                                  g_array_new(false, false, 3 * sizeof(uint64_t)), chosen};
    if (wanted < total && suspect)
        add_neighbourhood(&choice, suspect);
    if (wanted < total) {
        add_landmarks(&choice, 1);
        add_group(&choice, (uint64_t[]){counts[0] - 1, counts[1] - 1, counts[2] - 1});
        for (unsigned landmarks = 2; landmarks <= LANDMARKS; landmarks++)
            add_landmarks(&choice, landmarks);
    }
    /* Steps of a large prime reach each group once, in no pattern that a launch could share. */
    const uint64_t prime = 2654435761;
    uint64_t step = wanted < total && total % prime ? prime % total : 1;
    for (uint64_t at = 0, tries = 0; choice.ids->len < choice.wanted && tries < 2 * wanted;
         at = (at + step) % total, tries++)
        add_group(&choice, (uint64_t[]){at % counts[0], at / counts[0] % counts[1],
                                        at / counts[0] / counts[1]});
    return choice.ids;
}
