/* Tells from a target device's info what it lacks. It calls no driver.
 *
 * Drivers do more than they advertise, and programs rely on it. So a device that is identical to
 * the recorded one lacks only what it advertised then and does not now. */
#pragma once

#include "model/prescan/needs.h"
#include "model/programs/program_table.h"
#include "replayer/targets/pairing.h"

#define CLTAPE_LOCAL_SIZE_HINT \
    "; --any-local-size shrinks work-groups, which can change what a kernel means"

bool cltape_lacks_extension(const struct cltape_pairing *pairing, const char *extension);
bool cltape_lacks_version(const struct cltape_pairing *pairing, cl_version version);
bool cltape_lacks_language(const struct cltape_pairing *pairing, cl_version version);
bool cltape_lacks_feature(const struct cltape_pairing *pairing, enum cltape_feature feature);
bool cltape_lacks_sub_groups(const struct cltape_pairing *pairing);

/* Whether the recorded device had this extension or __opencl_c_ feature, and this one has not. */
bool cltape_has_lost(const struct cltape_pairing *pairing, const char *name);

/* Whether `amount` exceeds a limit. `index` is the dimension for CL_DEVICE_MAX_WORK_ITEM_SIZES. */
bool cltape_lacks_amount(const struct cltape_pairing *pairing, cl_device_info limit, size_t index,
                         uint64_t amount);
uint64_t cltape_ability_limit(const struct cltape_value *info, cl_device_info limit, size_t index);

/* Returns those of `bits` that the device lacks in a bitfield. */
uint64_t cltape_lacking_bits(const struct cltape_pairing *pairing, cl_device_info field,
                             uint64_t bits);

/* Whether a sub-buffer cannot begin at this offset. */
bool cltape_lacks_alignment(const struct cltape_pairing *pairing, uint64_t offset);

/* Returns the newest version of OpenCL C that a device has. */
cl_version cltape_ability_language(const struct cltape_value *info);

/* Returns a pairing with which the functions above tell what the recorded device lacked. */
struct cltape_pairing cltape_pairing_as_recorded(const struct cltape_pairing *pairing);

/* Whether this device and the recorded one both answer a query, and their answers differ. */
bool cltape_answers_otherwise(const struct cltape_pairing *pairing, cl_device_info query);

/* Whether this device is another model, or lists other optional features. A new version number
 * alone changes neither. */
bool cltape_has_other_features(const struct cltape_pairing *pairing);

const char *cltape_feature_name(enum cltape_feature feature);

/* Returns the query that shows a feature, and sets `*bits` to those of its answer that do. It
 * returns 0 if this device lacks the feature, or if no query shows it. */
cl_device_info cltape_feature_query(enum cltape_feature feature, const struct cltape_value *info,
                                    uint64_t *bits);

/* Tells where this device's OpenCL C differs from the recorded one's, so that a failed build or
 * another result is not blamed on the driver. `program` may be NULL. The caller frees each text. */
/* Returns what a failed build's log shows the compiler to lack, or NULL. */
char *cltape_dialect_explain(const struct cltape_pairing *pairing,
                             struct cltape_recorded_program *program, const char *log);

/* Whether the program's text mentions something that this compiler lacks. */
bool cltape_dialect_may_lack(const struct cltape_pairing *pairing,
                             struct cltape_recorded_program *program);
