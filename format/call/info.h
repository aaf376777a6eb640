/* The answers of the clGet*Info queries. An "info" is a list of alternating param_names and
 * answers, such as describes a platform, a device or a kernel's parameter in a trace. */
#pragma once

#include "format/call/value.h"

struct cltape_info_type {
    bool is_text;
    enum cltape_object_type handles; /* it answers handles of this type */
    bool is_determined; /* the specification fixes the answer, so every driver gives the same */
};

struct cltape_info_type cltape_info_type(uint64_t param_name);

/* Calls `get`, a clGet*Info function that takes one handle. Returns the answer as BYTES, or a NULL
 * value if the driver has none. */
struct cltape_value cltape_info_ask(struct cltape_arena *arena, cltape_entry_point get,
                                    void *handle, cl_uint param_name);

/* Like cltape_info_ask, for functions that take a second handle or an index after the first. */
struct cltape_value cltape_info_ask_of(struct cltape_arena *arena, enum cltape_function_id function,
                                       const union cltape_dispatch *driver, void *handle,
                                       uint64_t second, cl_uint param_name);

/* These return an info with the identity and the limits of a platform or a device. */
struct cltape_value cltape_info_describe_platform(struct cltape_arena *arena,
                                                  const union cltape_dispatch *driver,
                                                  cl_platform_id platform);
struct cltape_value cltape_info_describe_device(struct cltape_arena *arena,
                                                const union cltape_dispatch *driver,
                                                cl_device_id device);

/* Returns a longer info, which shares the old answers and has a copy of the new one. */
struct cltape_value cltape_info_add(struct cltape_arena *arena, const struct cltape_value *info,
                                    cl_uint param_name, struct cltape_value answer);

/* These return one answer of an info, or "" or 0 if it is absent. */
const char *cltape_info_text(const struct cltape_value *info, cl_uint param_name);
uint64_t cltape_info_number(const struct cltape_value *info, cl_uint param_name);
uint64_t cltape_info_size_at(const struct cltape_value *info, cl_uint param_name, size_t index);

/* Returns an answer as a number, or 0 if it is not one. */
uint64_t cltape_answer_number(const struct cltape_value *answer);

/* Copies one entry of an answer that is an array of cl_name_version, and ends its name with a NUL.
 * Returns false if there is no such entry. */
bool cltape_answer_entry(const struct cltape_value *answer, size_t index, cl_name_version *entry);

/* Whether a device says that it compiles this version of OpenCL C. */
bool cltape_info_has_language(const struct cltape_value *info, cl_version version);

/* Returns a device's version of an extension, or 0. */
cl_version cltape_info_extension_version(const struct cltape_value *info, const char *extension);

/* Returns the newest version of `name` in an answer that is an array of cl_name_version, or 0. */
cl_version cltape_info_named_version(const struct cltape_value *info, cl_uint param_name,
                                     const char *name);

/* Whether `name` is in an answer that lists names between spaces or semicolons. */
bool cltape_info_lists(const struct cltape_value *info, cl_uint param_name, const char *name);

/* Returns "gpu", "cpu", "accelerator" or "custom". */
const char *cltape_info_device_type(const struct cltape_value *info);

/* Returns the first MAJOR.MINOR in a text such as "OpenCL C 1.2", or 0. */
cl_version cltape_version_parse(const char *text);

/* Whether a kernel parameter's info says that the kernel cannot write through it. */
bool cltape_info_is_read_only(const struct cltape_value *info);
