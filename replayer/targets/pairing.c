#include "replayer/targets/pairing.h"

#include "format/call/driver_build.h"
#include "replayer/targets/environment.h"
#include "replayer/targets/loader.h"

#include <stdlib.h>
#include <string.h>

enum {
    IDENTITY_WEIGHT = 100000, /* above all the others together */
    BUILD_WEIGHT = 1,
    TYPE_WEIGHT = 2400,
    VENDOR_ID_WEIGHT = 600,
    MOST_WORDS = 32,
};

/* The texts by which a listed device is compared with a recorded one. Equal texts score their
 * weight, and others up to half of it for the words that they share. */
static const struct trait {
    cl_uint param_name;
    bool is_of_platform;
    bool is_identity;
    unsigned weight;
} traits[] = {
    {CL_DEVICE_NAME, false, true, 3200},    {CL_PLATFORM_NAME, true, true, 3200},
    {CL_DRIVER_VERSION, false, true, 800},  {CL_PLATFORM_VERSION, true, true, 400},
    {CL_DEVICE_VENDOR, false, false, 400},  {CL_PLATFORM_VENDOR, true, false, 400},
    {CL_DEVICE_VERSION, false, false, 400},
};

struct candidate {
    struct cltape_pairing *pairing;
    unsigned best_score;
};

static const struct cltape_value *or_null(const struct cltape_value *info)
{
    return info ? info : &cltape_null;
}

static const char *text_of(const struct trait *trait, const struct cltape_value *platform_info,
                           const struct cltape_value *device_info)
{
    return cltape_info_text(or_null(trait->is_of_platform ? platform_info : device_info),
                            trait->param_name);
}

static char **words_of(const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return g_strsplit_set(lower, " -_.,+()", MOST_WORDS);
}

static unsigned text_similarity(const char *recorded, const char *listed, unsigned weight)
{
    if (strcmp(recorded, listed) == 0)
        return *recorded ? weight : 0;
    g_auto(GStrv) wanted = words_of(recorded);
    g_auto(GStrv) present = words_of(listed);
    unsigned count = 0, shared = 0;
    for (char **word = wanted; *word; word++) {
        count += **word != '\0';
        shared += **word && g_strv_contains((const char *const *)present, *word);
    }
    return count ? weight * shared / count / 2 : 0;
}

static bool is_described_by(const struct cltape_device *device,
                            const struct cltape_value *platform_info,
                            const struct cltape_value *device_info)
{
    for (const struct trait *trait = traits; trait < traits + G_N_ELEMENTS(traits); trait++)
        if (trait->is_identity &&
            strcmp(text_of(trait, platform_info, device_info),
                   text_of(trait, &device->platform_info, &device->device_info)) != 0)
            return false;
    return *cltape_info_text(&device->device_info, CL_DEVICE_NAME) != '\0';
}

static bool has_fingerprint(const struct cltape_device *device,
                            const struct cltape_value *platform_info)
{
    uint64_t recorded = cltape_info_number(or_null(platform_info), CLTAPE_PLATFORM_FINGERPRINT);
    return !recorded ||
           recorded == cltape_info_number(&device->platform_info, CLTAPE_PLATFORM_FINGERPRINT);
}

bool cltape_devices_are_identical(const struct cltape_device *first,
                                  const struct cltape_device *second)
{
    return is_described_by(first, &second->platform_info, &second->device_info);
}

static unsigned similarity(const struct cltape_pairing *pairing, const struct cltape_device *device)
{
    const struct cltape_value *recorded = or_null(pairing->device_info);
    const struct cltape_value *listed = &device->device_info;
    unsigned sum = is_described_by(device, pairing->platform_info, recorded) ? IDENTITY_WEIGHT : 0;
    if (sum && has_fingerprint(device, pairing->platform_info))
        sum += BUILD_WEIGHT;
    if (cltape_info_number(recorded, CL_DEVICE_TYPE) & cltape_info_number(listed, CL_DEVICE_TYPE) &
        ~(uint64_t)CL_DEVICE_TYPE_DEFAULT)
        sum += TYPE_WEIGHT;
    uint64_t vendor = cltape_info_number(recorded, CL_DEVICE_VENDOR_ID);
    if (vendor && vendor == cltape_info_number(listed, CL_DEVICE_VENDOR_ID))
        sum += VENDOR_ID_WEIGHT;
    for (const struct trait *trait = traits; trait < traits + G_N_ELEMENTS(traits); trait++)
        sum += text_similarity(text_of(trait, pairing->platform_info, recorded),
                               text_of(trait, &device->platform_info, listed), trait->weight);
    return sum;
}

/* Returns the index of the most similar device, and among equals that of the least used one. If a
 * `sibling` was chosen already, only its platform is searched, because a context cannot span two.
 */
static int find_best(const struct cltape_pairing *pairing, const GPtrArray *devices,
                     const size_t *uses, const struct cltape_device *sibling)
{
    int best = -1;
    unsigned best_score = 0;
    for (guint i = 0; i < devices->len; i++) {
        const struct cltape_device *device = devices->pdata[i];
        bool is_elsewhere = sibling && (device->driver != sibling->driver ||
                                        device->platform_index != sibling->platform_index);
        if (is_elsewhere || !cltape_device_is_usable(device))
            continue;
        unsigned score = similarity(pairing, device);
        if (best < 0 || score > best_score || (score == best_score && uses[i] < uses[best])) {
            best = (int)i;
            best_score = score;
        }
    }
    return best;
}

/* Those with the closest match choose first, so that the others settle for what is left. */
static int compare_candidates(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    if (a->best_score != b->best_score)
        return a->best_score > b->best_score ? -1 : 1;
    return (a->pairing > b->pairing) - (a->pairing < b->pairing);
}

bool cltape_pairings_choose(struct cltape_pairing *pairings, size_t count, const GPtrArray *devices)
{
    g_autofree size_t *uses = g_new0(size_t, devices->len);
    g_autofree struct candidate *candidates = g_new(struct candidate, count + 1);
    for (size_t i = 0; i < count; i++) {
        int best = find_best(&pairings[i], devices, uses, NULL);
        if (best < 0)
            return false;
        candidates[i] =
            (struct candidate){&pairings[i], similarity(&pairings[i], devices->pdata[best])};
    }
    qsort(candidates, count, sizeof *candidates, compare_candidates);

    g_autoptr(GHashTable) siblings = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; i < count; i++) {
        struct cltape_pairing *pairing = candidates[i].pairing;
        int best = find_best(pairing, devices, uses,
                             g_hash_table_lookup(siblings, &pairing->recorded_platform));
        uses[best]++;
        pairing->device = devices->pdata[best];
        pairing->is_identical =
            is_described_by(pairing->device, pairing->platform_info, pairing->device_info);
        pairing->is_reference = is_described_by(pairing->device, pairing->reference_platform_info,
                                                pairing->reference_info);
        pairing->is_same_build =
            pairing->is_identical && has_fingerprint(pairing->device, pairing->platform_info);
        pairing->is_reference_build =
            pairing->is_reference &&
            has_fingerprint(pairing->device, pairing->reference_platform_info);
        g_hash_table_insert(siblings, &pairing->recorded_platform, pairing->device);
    }
    return true;
}

bool cltape_device_list_choose(struct cltape_device_list *device_list,
                               struct cltape_pairing *pairings, size_t count,
                               struct cltape_error *error)
{
    while (cltape_pairings_choose(pairings, count, device_list->devices)) {
        bool all_work = true;
        for (size_t i = 0; i < count; i++) {
            if (!cltape_device_list_try(device_list, pairings[i].device, error))
                return false;
            all_work &= !pairings[i].device->is_broken;
        }
        if (all_work)
            return true;
    }
    g_autofree char *listing = cltape_device_list_describe(device_list);
    return CLTAPE_FAIL(error, "the target has no usable device%s%s", listing,
                       cltape_environment_is_restricted()
                           ? "\n  if a driver needs a variable that cltape does not know, add "
                             "NAME=VALUE to the target"
                           : "");
}

bool cltape_platforms_share_vendor(const struct cltape_value *first,
                                   const struct cltape_value *second)
{
    static const cl_uint names[] = {CL_PLATFORM_VENDOR, CL_PLATFORM_NAME};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (!g_str_equal(cltape_info_text(first, names[i]), cltape_info_text(second, names[i])))
            return false;
    return true;
}

static bool has_name(const union cltape_dispatch *dispatch, cl_device_id handle, const char *name)
{
    struct cltape_arena arena = {0};
    struct cltape_value answer =
        cltape_info_ask(&arena, dispatch->slots[CLTAPE_ID_clGetDeviceInfo], handle, CL_DEVICE_NAME);
    bool is_same = strcmp(cltape_value_text(&answer), name) == 0;
    cltape_arena_release(&arena);
    return is_same;
}

static bool find_handles(const union cltape_dispatch *dispatch, struct cltape_pairing *pairing,
                         struct cltape_error *error)
{
    const struct cltape_device *device = pairing->device;
    struct cltape_loaded_driver loaded;
    if (!cltape_loader_load(device->driver, &loaded, error))
        return false;
    g_autoptr(GPtrArray) platforms = cltape_loader_platforms(dispatch, &loaded, error);
    if (!platforms)
        return false;
    if (device->platform_index >= platforms->len)
        return CLTAPE_FAIL(error, "its platform has gone");
    pairing->platform_handle = platforms->pdata[device->platform_index];

    g_autoptr(GPtrArray) devices = cltape_loader_devices(dispatch, pairing->platform_handle, error);
    const char *name = cltape_info_text(&device->device_info, CL_DEVICE_NAME);
    if (!devices || device->device_index >= devices->len ||
        !has_name(dispatch, devices->pdata[device->device_index], name))
        return CLTAPE_FAIL(error, "its driver no longer lists it");
    pairing->device_handle = devices->pdata[device->device_index];
    return true;
}

bool cltape_pairings_open(struct cltape_worker *worker, struct cltape_pairing *pairings,
                          size_t count, union cltape_dispatch *dispatch, struct cltape_error *error)
{
    g_autoptr(GPtrArray) drivers = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        if (!g_ptr_array_find(drivers, pairings[i].device->driver, NULL))
            g_ptr_array_add(drivers, (void *)pairings[i].device->driver);
    if (!cltape_loader_open(worker, drivers, dispatch, error))
        return false;

    for (size_t i = 0; i < count; i++) {
        const struct cltape_device *device = pairings[i].device;
        struct cltape_error cause;
        if (!find_handles(dispatch, &pairings[i], &cause))
            return CLTAPE_FAIL(error, "cannot open device %u (%s) of %s: %s", device->number,
                               cltape_info_text(&device->device_info, CL_DEVICE_NAME),
                               device->driver->name, cause.message);
    }
    return true;
}

bool cltape_is_same_vendor(const struct cltape_pairing *pairing)
{
    return pairing->platform_info &&
           cltape_platforms_share_vendor(pairing->platform_info, &pairing->device->platform_info);
}
