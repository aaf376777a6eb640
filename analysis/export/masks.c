#include "analysis/export/masks.h"

#include "replayer/observers/transcript.h"

enum {
    LONGEST_PERIOD = 256
};

static const char letters[CLTAPE_ELEMENT_COUNT] = {
    [CLTAPE_PADDING] = 'x', [CLTAPE_CHAR] = 'c',   [CLTAPE_UCHAR] = 'C',   [CLTAPE_SHORT] = 's',
    [CLTAPE_USHORT] = 'S',  [CLTAPE_INT] = 'i',    [CLTAPE_UINT] = 'I',    [CLTAPE_LONG] = 'l',
    [CLTAPE_ULONG] = 'L',   [CLTAPE_HALF] = 'h',   [CLTAPE_FLOAT] = 'f',   [CLTAPE_DOUBLE] = 'd',
    [CLTAPE_SNORM8] = 'n',  [CLTAPE_UNORM8] = 'N', [CLTAPE_SNORM16] = 'm', [CLTAPE_UNORM16] = 'M',
};

struct cltape_masks *cltape_masks_create(struct cltape_hunt *hunt, const char *target)
{
    g_autoptr(cltape_masks) masks = g_new0(struct cltape_masks, 1);
    if (!hunt->outline->facts.totals.output_bytes)
        return g_steal_pointer(&masks);
    cltape_hunt_tell(hunt, "replaying, to learn the types of the outputs");
    g_autoptr(cltape_venue) venue = cltape_venue_open(target, false, &hunt->error);
    g_autoptr(cltape_replay) replay = venue ? cltape_hunt_replay(hunt, venue) : NULL;
    if (!replay || !(masks->zeroed = cltape_hunt_observe(hunt, venue, cltape_typed_transcript(0))))
        return NULL;
    if (replay->findings.verdict != CLTAPE_VERDICT_MATCH)
        masks->shortfall = cltape_findings_explain(&replay->findings);
    else if (replay->findings.uninitialised_bytes &&
             !(masks->filled =
                   cltape_hunt_observe(hunt, venue, cltape_typed_transcript(UINT8_MAX))))
        return NULL;
    return g_steal_pointer(&masks);
}

void cltape_masks_destroy(struct cltape_masks *masks)
{
    g_clear_pointer(&masks->zeroed, cltape_observation_destroy);
    g_clear_pointer(&masks->filled, cltape_observation_destroy);
    g_free(masks->shortfall);
    g_free(masks);
}

static GBytes *deposit_at(const struct cltape_observation *run, enum cltape_deposit_kind kind,
                          uint64_t position)
{
    return run ? g_hash_table_lookup(cltape_deposits_of(run->deposits, kind),
                                     cltape_pointer(position))
               : NULL;
}

static const uint8_t *bytes_at(const struct cltape_observation *run, enum cltape_deposit_kind kind,
                               uint64_t position, size_t size)
{
    GBytes *bytes = deposit_at(run, kind, position);
    return bytes && g_bytes_get_size(bytes) == size ? g_bytes_get_data(bytes, NULL) : NULL;
}

GBytes *cltape_masks_output(const struct cltape_masks *masks, uint64_t position)
{
    return masks->shortfall ? NULL : deposit_at(masks->zeroed, CLTAPE_DEPOSIT_OUTPUT, position);
}

static char *shorten(char *types, size_t size)
{
    for (size_t period = 1; period < MIN(size, LONGEST_PERIOD); period++) {
        if (types[period] != '-' && memcmp(types, types + period, size - period) == 0) {
            types[period] = '\0';
            break;
        }
    }
    return types;
}

char *cltape_masks_types(const struct cltape_masks *masks, uint64_t position, size_t size)
{
    const uint8_t *elements = bytes_at(masks->zeroed, CLTAPE_DEPOSIT_TYPES, position, size);
    const uint8_t *zeroed = bytes_at(masks->zeroed, CLTAPE_DEPOSIT_OUTPUT, position, size),
                  *filled = bytes_at(masks->filled, CLTAPE_DEPOSIT_OUTPUT, position, size);
    char *types = g_strnfill(size, 'b');
    for (size_t at = 0, width; elements && at < size; at += width) {
        enum cltape_element element = elements[at] < CLTAPE_ELEMENT_COUNT && letters[elements[at]]
                                          ? elements[at]
                                          : CLTAPE_UNTYPED;
        width = MIN(cltape_elements[element].width, size - at);
        if (zeroed && filled && memcmp(zeroed + at, filled + at, width) != 0) {
            memset(types + at, 'x', width);
        } else if (letters[element] && width == cltape_elements[element].width) {
            memset(types + at, '-', width);
            types[at] = letters[element];
        }
    }
    return shorten(types, size);
}

char *cltape_masks_name(const char *types)
{
    if (g_str_equal(types, "b"))
        return g_strdup("AS_BYTES");
    for (enum cltape_element element = CLTAPE_CHAR; element < CLTAPE_ELEMENT_COUNT; element++) {
        if (letters[element] != *types || strlen(types) != cltape_elements[element].width)
            continue;
        g_autofree char *name = g_ascii_strup(cltape_elements[element].name, -1);
        return g_strconcat("AS_", name, NULL);
    }
    return NULL;
}
