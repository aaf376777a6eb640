#include "replayer/engine/memory/addresses.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    LEAST_DUMMY = 1 << 29,
};

void cltape_addresses_init(struct cltape_addresses *addresses,
                           const struct cltape_extents *host_ranges)
{
    *addresses = (struct cltape_addresses){host_ranges, .by_id = g_hash_table_new(NULL, NULL)};
    cltape_extents_set(&addresses->host.writers, 0, INT64_MAX, CLTAPE_HOST_WRITER);
}

static struct cltape_area *area_of(struct cltape_range *range)
{
    return CLTAPE_CONTAINER_OF(range, struct cltape_area, range);
}

static struct cltape_allocation *allocation_of(struct cltape_range *range)
{
    return range ? CLTAPE_CONTAINER_OF(area_of(range), struct cltape_allocation, area) : NULL;
}

/* Pages cost nothing until they are touched. */
static uint8_t *reserve(uint64_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

static uint8_t *find(const struct cltape_ranges *areas, uint64_t begin, uint64_t end)
{
    for (struct cltape_range *range = cltape_ranges_at(areas, begin); range;
         range = cltape_ranges_next(areas, begin, begin + 1, range))
        if (end <= range->end)
            return cltape_area_pointer(area_of(range), begin);
    return NULL;
}

/* A larger transfer would end with the system killing the worker, or some other process. */
static bool fits_in_memory(uint64_t size)
{
    static uint64_t installed;
    if (!installed)
        installed = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    return size <= installed;
}

static uint8_t *in_mirror(struct cltape_addresses *addresses, uint64_t begin, uint64_t end)
{
    if (!fits_in_memory(end - begin))
        return NULL;
    uint8_t *found = find(&addresses->mirror, begin, end);
    if (found)
        return found;
    const struct cltape_range *region = cltape_ranges_at(&addresses->host_ranges->ranges, begin);
    uint8_t *base = region && end <= region->end ? reserve(region->end - region->begin) : NULL;
    if (!base)
        return NULL;
    struct cltape_area *area = g_new(struct cltape_area, 1);
    *area = (struct cltape_area){{.begin = region->begin, .end = region->end}, base};
    cltape_ranges_insert(&addresses->mirror, &area->range);
    return cltape_area_pointer(area, begin);
}

uint8_t *cltape_addresses_in_driver(const struct cltape_addresses *addresses, uint64_t begin,
                                    uint64_t end)
{
    uint8_t *found = find(&addresses->allocations, begin, end);
    return found ? found : find(&addresses->mappings, begin, end);
}

uint8_t *cltape_addresses_translate(struct cltape_addresses *addresses, uint64_t begin,
                                    uint64_t end)
{
    uint8_t *found = cltape_addresses_in_driver(addresses, begin, end);
    return found ? found : in_mirror(addresses, begin, end);
}

/* Dummy memory that is outgrown stays, since the call's other arguments may point there. The page
 * after it stops a driver that reads on and on. */
uint8_t *cltape_addresses_dummy(struct cltape_addresses *addresses, uint64_t address, uint64_t size)
{
    uint64_t needed = LEAST_DUMMY + MAX(size / PAGE + 1, LEAST_DUMMY / PAGE) * PAGE;
    if (needed > addresses->dummy_size) {
        uint8_t *larger = reserve(needed + PAGE);
        if (!larger)
            return NULL;
        mprotect(larger + needed, PAGE, PROT_NONE);
        addresses->dummy = larger;
        addresses->dummy_size = needed;
    }
    return addresses->dummy + address % LEAST_DUMMY;
}

void cltape_addresses_wipe_dummy(struct cltape_addresses *addresses)
{
    if (addresses->dummy)
        madvise(addresses->dummy, addresses->dummy_size, MADV_DONTNEED);
}

struct cltape_allocation *cltape_addresses_allocate(struct cltape_addresses *addresses,
                                                    cltape_id id, uint64_t address, uint64_t size,
                                                    void *base)
{
    struct cltape_range *stale;
    while ((stale = cltape_ranges_next(&addresses->allocations, address, address + size, NULL)))
        cltape_addresses_free(addresses, allocation_of(stale));

    struct cltape_allocation *allocation = g_new(struct cltape_allocation, 1);
    *allocation = (struct cltape_allocation){
        .area = {{.begin = address, .end = address + size}, base},
        .actual = {.begin = (uintptr_t)base, .end = (uintptr_t)base + size},
        .storage.owner = id,
        .is_live = true,
    };
    cltape_ranges_insert(&addresses->allocations, &allocation->area.range);
    cltape_ranges_insert(&addresses->actual, &allocation->actual);
    g_hash_table_insert(addresses->by_id, cltape_pointer(id), allocation);
    return allocation;
}

void cltape_addresses_free(struct cltape_addresses *addresses, struct cltape_allocation *allocation)
{
    if (!allocation->is_live)
        return;
    allocation->is_live = false;
    if (allocation->has_escaped)
        addresses->escaped = g_slist_remove(addresses->escaped, allocation);
    cltape_ranges_remove(&addresses->allocations, &allocation->area.range);
    cltape_ranges_remove(&addresses->actual, &allocation->actual);
    g_hash_table_remove(addresses->by_id, cltape_pointer(allocation->storage.owner));
    cltape_ranges_insert(&addresses->freed, &allocation->area.range);
}

struct cltape_allocation *cltape_addresses_allocation(const struct cltape_addresses *addresses,
                                                      uint64_t address)
{
    return allocation_of(cltape_ranges_at(&addresses->allocations, address));
}

struct cltape_allocation *cltape_addresses_next(const struct cltape_addresses *addresses,
                                                const struct cltape_allocation *previous)
{
    return allocation_of(cltape_ranges_next(&addresses->allocations, 0, UINT64_MAX,
                                            previous ? &previous->area.range : NULL));
}

struct cltape_allocation *cltape_addresses_pointee(const struct cltape_addresses *addresses,
                                                   uint64_t pointer)
{
    struct cltape_allocation *inside = cltape_addresses_allocation(addresses, pointer);
    return inside || !pointer ? inside : cltape_addresses_allocation(addresses, pointer - 1);
}

bool cltape_addresses_relocate(struct cltape_addresses *addresses, void *words, size_t count)
{
    const struct cltape_range *lowest =
        cltape_ranges_next(&addresses->allocations, 0, UINT64_MAX, NULL);
    if (!lowest)
        return false;
    bool has_pointers = false;
    uint64_t highest = addresses->allocations.root->subtree_end;
    for (uint8_t *at = words; count--; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        if (word < lowest->begin || word > highest)
            continue;
        struct cltape_allocation *allocation = cltape_addresses_pointee(addresses, word);
        if (!allocation)
            continue;
        word = (uintptr_t)cltape_area_pointer(&allocation->area, word);
        memcpy(at, &word, sizeof word);
        if (!allocation->has_escaped)
            addresses->escaped = g_slist_prepend(addresses->escaped, allocation);
        allocation->has_escaped = has_pointers = true;
    }
    return has_pointers;
}

static uint64_t restored(const struct cltape_addresses *addresses, uint64_t word)
{
    struct cltape_range *range = cltape_ranges_at(&addresses->actual, word);
    range = range ? range : cltape_ranges_at(&addresses->actual, word - 1);
    return range ? CLTAPE_CONTAINER_OF(range, struct cltape_allocation, actual)->area.range.begin +
                       (word - range->begin)
                 : word;
}

void cltape_addresses_restore(const struct cltape_addresses *addresses, void *words, size_t count)
{
    const struct cltape_range *lowest = cltape_ranges_next(&addresses->actual, 0, UINT64_MAX, NULL);
    for (uint8_t *at = words; lowest && count--; at += sizeof(uint64_t)) {
        uint64_t word = cltape_load(at, sizeof word);
        if (word >= lowest->begin && word <= addresses->actual.root->subtree_end)
            cltape_store(at, sizeof word, restored(addresses, word));
    }
}

uint64_t cltape_addresses_as_recorded(const struct cltape_addresses *addresses, uint64_t recorded,
                                      uint64_t actual)
{
    const struct cltape_ranges *trees[] = {&addresses->allocations, &addresses->freed};
    uint64_t best = actual;
    for (size_t i = 0; i < G_N_ELEMENTS(trees); i++) {
        CLTAPE_FOR_EACH_OVERLAP (range, trees[i], recorded - 1, recorded + 1) {
            uint64_t offset = actual - (uintptr_t)area_of(range)->base;
            if (offset <= range->end - range->begin && best != recorded)
                best = range->begin + offset;
        }
    }
    return best;
}

struct cltape_place cltape_addresses_place(struct cltape_addresses *addresses,
                                           const struct cltape_layout *layout)
{
    struct cltape_allocation *allocation = cltape_addresses_allocation(addresses, layout->start);
    struct cltape_place place = {.storage = &addresses->host, .layout = *layout};
    if (allocation) {
        place.storage = &allocation->storage;
        place.layout.start -= allocation->area.range.begin;
    }
    return place;
}
