#include "settings.h"

#include "fatal.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "FAULTY_"

/* A high bit is flipped by default, since a filter or a rounding soon loses a low one. */
enum {
    TOP_BIT = 7
};

struct settings settings = {
    .driver = "libpocl.so.2",
    .exit_status = 2,
    .max_work_group_size = SIZE_MAX,
    .kernel_work_group_size = SIZE_MAX,
    .max_alloc = SIZE_MAX,
    .global_mem_size = SIZE_MAX,
};

static const struct {
    const char *name;
    const char *kind;
} functions[FUNCTION_COUNT] = {
    [FUNCTION_INIT] = {"init", "STATUS"},
#define FUNCTION(name, kind, ...) [FUNCTION_##name] = {#name, #kind},
#include "functions.def"
#undef FUNCTION
};

/* A value, taken apart at its colons. */
struct fields {
    const char *assignment; /* NAME=VALUE, for messages */
    const char *syntax;
    char *rest; /* NULL after the last field */
};

static _Noreturn void reject(const struct fields *fields, const char *cause)
{
    fatal("%s: %s; expected %s", fields->assignment, cause, fields->syntax);
}

static const char *take_field(struct fields *fields)
{
    return fields->rest ? strsep(&fields->rest, ":") : "";
}

static long parse_number(const struct fields *fields, const char *text, long least, long most)
{
    char *end;
    errno = 0;
    long number = strtol(text, &end, 10);
    if (end == text || *end)
        reject(fields, "a number is missing or malformed");
    if (errno || number < least || number > most)
        reject(fields, "a number is out of range");
    return number;
}

static long take_number(struct fields *fields, long least, long most)
{
    return parse_number(fields, take_field(fields), least, most);
}

static size_t take_optional(struct fields *fields, size_t fallback, long most)
{
    const char *text = take_field(fields);
    return *text ? (size_t)parse_number(fields, text, 0, most) : fallback;
}

static enum function take_function(struct fields *fields)
{
    const char *name = take_field(fields);
    for (enum function function = FUNCTION_INIT; function < FUNCTION_COUNT; function++) {
        if (strcmp(name, functions[function].name) == 0)
            return function;
    }
    reject(fields, "no such function");
}

static bool is_kind(enum function function, const char *kind)
{
    return strcmp(functions[function].kind, kind) == 0;
}

static void parse_text(struct fields *fields, void *target)
{
    *(const char **)target = fields->rest;
    fields->rest = NULL;
}

static void parse_extensions(struct fields *fields, void *target)
{
    for (const char *word = fields->rest; *(word += strspn(word, " "));) {
        size_t length = strcspn(word, " ,:;");
        if (strncmp(word, "cl_", 3) != 0)
            reject(fields, "that is not an extension's name");
        word += length;
    }
    parse_text(fields, target);
}

static void parse_switch(struct fields *fields, void *target)
{
    *(bool *)target = take_number(fields, 0, 1);
}

static void parse_limit(struct fields *fields, void *target)
{
    *(size_t *)target = (size_t)take_number(fields, 1, INTPTR_MAX);
}

static void parse_exit_status(struct fields *fields, void *target)
{
    *(int *)target = (int)take_number(fields, 0, 255);
}

static void parse_device_type(struct fields *fields, void *target)
{
    const char *type = take_field(fields);
    if (strcmp(type, "gpu") != 0 && strcmp(type, "cpu") != 0)
        reject(fields, "no such device type");
    *(bool *)target = strcmp(type, "gpu") == 0;
}

static void parse_call(struct fields *fields, void *target)
{
    struct call_trigger *trigger = target;
    trigger->function = take_function(fields);
    trigger->counter.nth = take_optional(fields, 0, INTPTR_MAX);
}

static void parse_drop(struct fields *fields, void *target)
{
    const struct call_trigger *trigger = target;
    parse_call(fields, target);
    if (!is_kind(trigger->function, "TRANSFER"))
        reject(fields, "the function is not a read, write, copy or fill");
}

static void parse_fail(struct fields *fields, void *target)
{
    struct call_trigger *trigger = target;
    trigger->function = take_function(fields);
    if (is_kind(trigger->function, "VOID"))
        reject(fields, "the function has no result");
    settings.fail_code = (cl_int)take_number(fields, CL_INT_MIN, -1);
    trigger->counter.nth = take_optional(fields, 0, INTPTR_MAX);
}

static void parse_launch(struct fields *fields, void *target)
{
    struct launch_trigger *trigger = target;
    trigger->kernel = take_field(fields);
    if (!*trigger->kernel || isdigit((unsigned char)*trigger->kernel))
        reject(fields, "the kernel's name is missing");
    trigger->counter.nth = take_optional(fields, 0, INTPTR_MAX);
}

static void parse_corruption(struct fields *fields, void *target)
{
    struct corruption *corruption = target;
    parse_launch(fields, &corruption->trigger);
    corruption->argument = take_optional(fields, FIRST_WRITABLE_ARGUMENT, CL_INT_MAX);
    corruption->offset = take_optional(fields, 0, INTPTR_MAX);
    corruption->mask = (uint8_t)(1U << take_optional(fields, TOP_BIT, TOP_BIT));
}

static struct variable {
    const char *name;
    void (*parse)(struct fields *fields, void *target);
    void *target;
    const char *syntax;
    char *value; /* our own copy, which the settings point into */
} variables[] = {
#define VARIABLE(name, parse, member, syntax)                  \
    {                                                          \
        PREFIX name "=", parse, &settings.member, syntax, NULL \
    }
    VARIABLE("DRIVER", parse_text, driver, "a library"),
    VARIABLE("CORRUPT", parse_corruption, corrupt, "KERNEL[:LAUNCH[:ARG[:OFFSET[:BIT]]]]"),
    VARIABLE("SCHEDULE", parse_text, schedule, "a file"),
    VARIABLE("SKIP", parse_launch, skip, "KERNEL[:LAUNCH]"),
    VARIABLE("DROP", parse_drop, drop, "FUNCTION[:NTH]"),
    VARIABLE("CRASH", parse_call, crash, "FUNCTION[:NTH]"),
    VARIABLE("HANG", parse_call, hang, "FUNCTION[:NTH]"),
    VARIABLE("EXIT", parse_call, exit, "FUNCTION[:NTH]"),
    VARIABLE("KILL", parse_call, kill, "FUNCTION[:NTH]"),
    VARIABLE("ABORT", parse_call, abort, "FUNCTION[:NTH]"),
    VARIABLE("EXIT_STATUS", parse_exit_status, exit_status, "0 to 255"),
    VARIABLE("FAIL", parse_fail, fail, "FUNCTION:CODE[:NTH], with a negative CODE"),
    VARIABLE("PLATFORM_NAME", parse_text, platform_name, "text"),
    VARIABLE("PLATFORM_VENDOR", parse_text, platform_vendor, "text"),
    VARIABLE("PLATFORM_VERSION", parse_text, platform_version, "text"),
    VARIABLE("DEVICE_NAME", parse_text, device_name, "text"),
    VARIABLE("DEVICE_VENDOR", parse_text, device_vendor, "text"),
    VARIABLE("DEVICE_VERSION", parse_text, device_version, "text"),
    VARIABLE("DRIVER_VERSION", parse_text, driver_version, "text"),
    VARIABLE("DEVICE_TYPE", parse_device_type, poses_as_gpu, "gpu or cpu"),
    VARIABLE("HIDE_EXTENSIONS", parse_extensions, hidden_extensions, "names between spaces"),
    VARIABLE("MAX_WORK_GROUP_SIZE", parse_limit, max_work_group_size, "a positive number"),
    VARIABLE("KERNEL_WORK_GROUP_SIZE", parse_limit, kernel_work_group_size, "a positive number"),
    VARIABLE("MAX_ALLOC", parse_limit, max_alloc, "a positive number of bytes"),
    VARIABLE("GLOBAL_MEM_SIZE", parse_limit, global_mem_size, "a positive number of bytes"),
    VARIABLE("NO_COMPILER", parse_switch, no_compiler, "0 or 1"),
    VARIABLE("STALE_MEMORY", parse_switch, stale_memory, "0 or 1"),
    VARIABLE("EXTRAS", parse_switch, extras, "0 or 1"),
#undef VARIABLE
};

static struct variable *find_variable(const char *assignment)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (strncmp(assignment, variables[i].name, strlen(variables[i].name)) == 0)
            return &variables[i];
    }
    fatal("%s: no such variable; see tests/faulty/README.md", assignment);
}

static void read_assignment(const char *assignment)
{
    struct variable *variable = find_variable(assignment);
    const char *value = assignment + strlen(variable->name);
    if (!*value)
        return;
    variable->value = duplicate(value, strlen(value) + 1);
    struct fields fields = {assignment, variable->syntax, variable->value};
    variable->parse(&fields, variable->target);
    if (fields.rest)
        reject(&fields, "too many fields");
}

void settings_read(void)
{
    for (char **assignment = environ; assignment && *assignment; assignment++) {
        if (strncmp(*assignment, PREFIX, strlen(PREFIX)) == 0)
            read_assignment(*assignment);
    }
}
