/* What a stand-in device can do.
 *
 * Drivers do more than they advertise, and programs rely on it. So a device that is the recorded
 * one lacks only what it advertised then and does not now. */
#pragma once

#include "model/prescan/needs.h"
#include "replayer/targets/pairing.h"

#define CLTAPE_LOCAL_SIZE_HINT \
    "; --any-local-size shrinks work-groups, which can change what a kernel means"

bool cltape_lacks_extension(const struct cltape_pairing *pairing, const char *extension);
bool cltape_lacks_version(const struct cltape_pairing *pairing, cl_version version);
bool cltape_lacks_language(const struct cltape_pairing *pairing, cl_version version);
bool cltape_lacks_feature(const struct cltape_pairing *pairing, enum cltape_feature feature);
bool cltape_lacks_sub_groups(const struct cltape_pairing *pairing);

/* For an extension or an __opencl_c_ feature: the recorded device had it, and this one has not. */
bool cltape_has_lost(const struct cltape_pairing *pairing, const char *name);

/* For a number, or one of an array of sizes. */
bool cltape_lacks_amount(const struct cltape_pairing *pairing, cl_device_info limit, size_t index,
                         uint64_t amount);
uint64_t cltape_ability_limit(const struct cltape_value *info, cl_device_info limit, size_t index);

/* Those of the bits that it lacks in a bitfield. */
uint64_t cltape_lacking_bits(const struct cltape_pairing *pairing, cl_device_info field,
                             uint64_t bits);

/* Whether a sub-buffer cannot begin at this offset. */
bool cltape_lacks_alignment(const struct cltape_pairing *pairing, uint64_t offset);

/* The newest version of OpenCL C. */
cl_version cltape_ability_language(const struct cltape_value *info);

/* A pairing whose device is the recorded one, to ask the questions above of that. */
struct cltape_pairing cltape_pairing_as_recorded(const struct cltape_pairing *pairing);

/* Whether this device and the recorded one both answer a query, and not alike. */
bool cltape_answers_otherwise(const struct cltape_pairing *pairing, cl_device_info query);

/* Whether it is another model, or lists other optional features. A new version number alone changes
 * neither. */
bool cltape_has_other_features(const struct cltape_pairing *pairing);

const char *cltape_feature_name(enum cltape_feature feature);

/* The query in whose answer a device with the feature has some of `*bits`. 0 if this device does
 * not tell of it so. */
cl_device_info cltape_feature_query(enum cltape_feature feature, const struct cltape_value *info,
                                    uint64_t *bits);
