#include "replayer/targets/choice.h"

#include "format/call/driver_build.h"
#include "replayer/targets/environment.h"

#include <stdlib.h>
#include <string.h>

enum {
    IDENTITY_WEIGHT = 100000, /* above all the others together */
    BUILD_WEIGHT = 1,
    TYPE_WEIGHT = 2400,
    VENDOR_ID_WEIGHT = 600,
    MOST_WORDS = 32,
};

/* Equal texts earn their weight, and others up to half of it for the words that they share. */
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

struct claim {
    struct cltape_pairing *pairing;
    unsigned best_likeness;
};

static const struct cltape_value *or_null(const struct cltape_value *info)
{
    return info ? info : &cltape_null;
}

static const char *recorded_text(const struct cltape_pairing *pairing, const struct trait *trait)
{
    return cltape_info_text(
        or_null(trait->is_of_platform ? pairing->platform_info : pairing->device_info),
        trait->param_name);
}

static const char *surveyed_text(const struct cltape_device *device, const struct trait *trait)
{
    return cltape_info_text(trait->is_of_platform ? &device->platform_info : &device->device_info,
                            trait->param_name);
}

static char **words_of(const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return g_strsplit_set(lower, " -_.,+()", MOST_WORDS);
}

static unsigned text_likeness(const char *recorded, const char *surveyed, unsigned weight)
{
    if (strcmp(recorded, surveyed) == 0)
        return *recorded ? weight : 0;
    g_auto(GStrv) wanted = words_of(recorded);
    g_auto(GStrv) offered = words_of(surveyed);
    unsigned count = 0, shared = 0;
    for (char **word = wanted; *word; word++) {
        count += **word != '\0';
        shared += **word && g_strv_contains((const char *const *)offered, *word);
    }
    return count ? weight * shared / count / 2 : 0;
}

static bool is_identical(const struct cltape_pairing *pairing, const struct cltape_device *device)
{
    for (const struct trait *trait = traits; trait < traits + G_N_ELEMENTS(traits); trait++)
        if (trait->is_identity &&
            strcmp(recorded_text(pairing, trait), surveyed_text(device, trait)) != 0)
            return false;
    return *cltape_info_text(&device->device_info, CL_DEVICE_NAME) != '\0';
}

static bool is_described_by(const struct cltape_device *device,
                            const struct cltape_value *platform_info,
                            const struct cltape_value *device_info)
{
    struct cltape_pairing description = {.platform_info = platform_info,
                                         .device_info = device_info};
    return is_identical(&description, device);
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

static unsigned likeness(const struct cltape_pairing *pairing, const struct cltape_device *device)
{
    const struct cltape_value *recorded = or_null(pairing->device_info);
    const struct cltape_value *surveyed = &device->device_info;
    unsigned sum = is_identical(pairing, device) ? IDENTITY_WEIGHT : 0;
    if (sum && has_fingerprint(device, pairing->platform_info))
        sum += BUILD_WEIGHT;
    if (cltape_info_number(recorded, CL_DEVICE_TYPE) &
        cltape_info_number(surveyed, CL_DEVICE_TYPE) & ~(uint64_t)CL_DEVICE_TYPE_DEFAULT)
        sum += TYPE_WEIGHT;
    uint64_t vendor = cltape_info_number(recorded, CL_DEVICE_VENDOR_ID);
    if (vendor && vendor == cltape_info_number(surveyed, CL_DEVICE_VENDOR_ID))
        sum += VENDOR_ID_WEIGHT;
    for (const struct trait *trait = traits; trait < traits + G_N_ELEMENTS(traits); trait++)
        sum += text_likeness(recorded_text(pairing, trait), surveyed_text(device, trait),
                             trait->weight);
    return sum;
}

/* The index of the most alike device, the least used of those. With a `sibling`, only its
 * platform counts, because a context cannot span two. */
static int find_best(const struct cltape_pairing *pairing, const GPtrArray *devices,
                     const size_t *uses, const struct cltape_device *sibling)
{
    int best = -1;
    unsigned best_likeness = 0;
    for (guint i = 0; i < devices->len; i++) {
        const struct cltape_device *device = devices->pdata[i];
        bool is_elsewhere = sibling && (device->driver != sibling->driver ||
                                        device->platform_index != sibling->platform_index);
        if (is_elsewhere || !cltape_device_is_usable(device))
            continue;
        unsigned its_likeness = likeness(pairing, device);
        if (best < 0 || its_likeness > best_likeness ||
            (its_likeness == best_likeness && uses[i] < uses[best])) {
            best = (int)i;
            best_likeness = its_likeness;
        }
    }
    return best;
}

/* Those with the closest match choose first, so that the others settle for what is left. */
static int compare_claims(const void *first, const void *second)
{
    const struct claim *a = first, *b = second;
    if (a->best_likeness != b->best_likeness)
        return a->best_likeness > b->best_likeness ? -1 : 1;
    return (a->pairing > b->pairing) - (a->pairing < b->pairing);
}

static bool has_usable(const GPtrArray *devices)
{
    for (guint i = 0; i < devices->len; i++)
        if (cltape_device_is_usable(devices->pdata[i]))
            return true;
    return false;
}

bool cltape_pairings_choose(struct cltape_pairing *pairings, size_t count, const GPtrArray *devices)
{
    if (!has_usable(devices))
        return false;
    size_t *uses = g_new0(size_t, devices->len);
    struct claim *claims = g_new(struct claim, count + 1);
    for (size_t i = 0; i < count; i++) {
        int best = find_best(&pairings[i], devices, uses, NULL);
        claims[i] = (struct claim){&pairings[i], likeness(&pairings[i], devices->pdata[best])};
    }
    qsort(claims, count, sizeof *claims, compare_claims);

    g_autoptr(GHashTable) siblings = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; i < count; i++) {
        struct cltape_pairing *pairing = claims[i].pairing;
        int best = find_best(pairing, devices, uses,
                             g_hash_table_lookup(siblings, &pairing->recorded_platform));
        uses[best]++;
        pairing->device = devices->pdata[best];
        pairing->is_identical = is_identical(pairing, pairing->device);
        pairing->is_reference = is_described_by(pairing->device, pairing->reference_platform_info,
                                                pairing->reference_info);
        pairing->is_same_build =
            pairing->is_identical && has_fingerprint(pairing->device, pairing->platform_info);
        pairing->is_reference_build =
            pairing->is_reference &&
            has_fingerprint(pairing->device, pairing->reference_platform_info);
        g_hash_table_insert(siblings, &pairing->recorded_platform, pairing->device);
    }
    g_free(claims);
    g_free(uses);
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
