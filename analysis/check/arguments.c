/* The faults that a launch's arguments show, with what is known of its kernel's code. */
#include "analysis/check/checker.h"

char *cltape_argument_title(const struct cltape_checked_launch *checked, size_t index)
{
    struct cltape_label object =
        cltape_object_label(cltape_launch_argument(&checked->launch, index)->memory.id);
    const char *name =
        cltape_value_text(cltape_value_item(CLTAPE_PART(checked->notes, NOTES_PARAMETERS), index));
    return *name ? g_strdup_printf("%s (the argument '%s')", object.text, name)
                 : g_strdup_printf("%s (argument %zu)", object.text, index);
}

static struct cltape_source_line line_of(const struct cltape_checked_launch *checked,
                                         const struct cltape_value *access)
{
    return cltape_code_line(checked->code, cltape_value_text(CLTAPE_PART(access, ACCESS_FILE)),
                            CLTAPE_PART(access, ACCESS_LINE)->number);
}

/* Returns a NULL value if there is none. */
static const struct cltape_value *find_access(const struct cltape_checked_launch *checked,
                                              size_t index, bool must_be_sure)
{
    const struct cltape_value *accesses = CLTAPE_PART(checked->notes, NOTES_ACCESSES);
    for (size_t i = 0; i < cltape_value_length(accesses); i++)
        if (CLTAPE_PART(&accesses->items[i], ACCESS_PARAMETER)->number == index &&
            (!must_be_sure || CLTAPE_PART(&accesses->items[i], ACCESS_IS_SURE)->number))
            return &accesses->items[i];
    return &cltape_null;
}

struct cltape_source_line cltape_argument_line(const struct cltape_checked_launch *checked,
                                               size_t index)
{
    return line_of(checked, find_access(checked, index, false));
}

static bool surely_uses_image(const struct cltape_checked_launch *checked, size_t index)
{
    return checked->used_images[index] || find_access(checked, index, true)->type;
}

/* A program may give one dummy for all the images that a mode of the kernel leaves alone. */
static void report_same_image(struct cltape_checker *checker,
                              const struct cltape_checked_launch *checked, size_t input,
                              size_t output)
{
    struct cltape_fault fault = cltape_fault_in(checked, CLTAPE_FAULT_SAME_IMAGE);
    fault.object = cltape_launch_argument(&checked->launch, output)->memory.id;
    fault.line = cltape_argument_line(checked, output);
    g_autofree char *title = cltape_argument_title(checked, input);
    if (surely_uses_image(checked, input) && surely_uses_image(checked, output))
        cltape_check_add_fault(checker->check, fault,
                               "it reads the image %s, and is given the same to write as argument "
                               "%zu; give it two images",
                               title, output);
    else
        cltape_check_add_unchecked(checker->check, fault.kernel, fault.call,
                                   "it is given one image to read as argument %zu and to write as "
                                   "argument %zu, but it may not use both",
                                   input, output);
}

static void check_same_image(struct cltape_checker *checker,
                             const struct cltape_checked_launch *checked, size_t output)
{
    const struct cltape_launch *launch = &checked->launch;
    cltape_id image = cltape_launch_argument(launch, output)->memory.id;
    for (guint input = 0; input < launch->arguments->len; input++) {
        const struct cltape_launch_argument *other = cltape_launch_argument(launch, input);
        if (input != output && other->memory.id == image && other->is_read)
            report_same_image(checker, checked, input, output);
    }
}

static bool filters(const struct cltape_launch *launch, const struct cltape_value *read)
{
    const struct cltape_value *parameter = CLTAPE_PART(read, ACCESS_SAMPLER_PARAMETER);
    uint64_t bits = parameter->type && parameter->number < launch->arguments->len
                        ? cltape_launch_argument(launch, parameter->number)->number
                        : CLTAPE_PART(read, ACCESS_SAMPLER)->number;
    return bits & CLTAPE_SAMPLER_FILTERS;
}

/* A kernel that can also read the image in another way may choose rightly. Oclgrind tells. */
static void check_sampler(struct cltape_checker *checker,
                          const struct cltape_checked_launch *checked, size_t index)
{
    const struct cltape_memory *image = &cltape_launch_argument(&checked->launch, index)->memory;
    const struct cltape_value *accesses = CLTAPE_PART(checked->notes, NOTES_ACCESSES),
                              *first = find_access(checked, index, false);
    if (!first->type ||
        cltape_elements[cltape_element_of_channel(image->channel_type)].type_class !=
            CLTAPE_INTEGER)
        return;
    for (size_t i = 0; i < cltape_value_length(accesses); i++)
        if (CLTAPE_PART(&accesses->items[i], ACCESS_PARAMETER)->number == index &&
            !filters(&checked->launch, &accesses->items[i]))
            return;
    struct cltape_fault fault = cltape_fault_in(checked, CLTAPE_FAULT_FILTERED_INTEGERS);
    fault.object = image->id;
    fault.line = line_of(checked, first);
    g_autofree char *title = cltape_argument_title(checked, index);
    cltape_check_add_fault(
        checker->check, fault,
        "it reads the integer image %s through a linear sampler; use CLK_FILTER_NEAREST", title);
}

/* Kernels are often given memory that they read only in another mode. */
static void check_untouched(struct cltape_checker *checker,
                            const struct cltape_checked_launch *checked, size_t index)
{
    const struct cltape_launch_argument *argument = cltape_launch_argument(&checked->launch, index);
    const struct cltape_value *read = find_access(checked, index, true);
    g_autofree char *title = cltape_argument_title(checked, index);
    struct cltape_fault fault = cltape_fault_in(checked, CLTAPE_FAULT_UNWRITTEN);
    fault.object = argument->memory.id;
    fault.line = line_of(checked, read);
    if (read->type)
        cltape_check_add_fault(checker->check, fault, "it reads %s, to which nothing has written",
                               title);
    else
        cltape_check_add_unchecked(
            checker->check, fault.kernel, fault.call,
            "whether it reads its argument %zu, to which nothing has written, is not known", index);
}

/* Whether the accesses really meet is not known, and without an optimiser they do no harm. */
static void doubt_aliasing(struct cltape_checker *checker,
                           const struct cltape_checked_launch *checked)
{
    const struct cltape_launch *launch = &checked->launch;
    struct cltape_check *check = checker->check;
    guint count = check->unchecked->len;
    if (CLTAPE_PART(checked->notes, NOTES_PUNS)->number)
        cltape_check_add_unchecked(check, launch->kernel, launch->call,
                                   "it reaches the same memory through pointers to different "
                                   "types, which an optimiser may take to be apart");
    for (guint i = 0;
         CLTAPE_PART(checked->notes, NOTES_PARTS_PARAMETERS)->number && i < launch->arguments->len;
         i++) {
        const struct cltape_launch_argument *argument = cltape_launch_argument(launch, i);
        if (argument->memory.id && argument->first != i && cltape_launch_uses(launch, i, true))
            cltape_check_add_unchecked(
                check, launch->kernel, launch->call,
                "it is given one object as arguments %u and %u, and restrict or their types let an "
                "optimiser take those to be apart",
                argument->first, i);
    }
    check->optimiser_doubts += check->unchecked->len - count;
}

void cltape_check_arguments(struct cltape_checker *checker,
                            const struct cltape_checked_launch *checked)
{
    const struct cltape_launch *launch = &checked->launch;
    if (!cltape_checker_is_about(checker, launch->call))
        return;
    const struct cltape_value *recursive = CLTAPE_PART(checked->notes, NOTES_RECURSIVE);
    if (recursive->type)
        cltape_check_add_fault(checker->check, cltape_fault_in(checked, CLTAPE_FAULT_RECURSION),
                               "the function %s comes to call itself, which OpenCL C forbids",
                               cltape_value_text(recursive));
    if (checker->doubts_arithmetic)
        doubt_aliasing(checker, checked);
    for (guint i = 0; i < launch->arguments->len; i++) {
        const struct cltape_launch_argument *argument = cltape_launch_argument(launch, i);
        if (argument->memory.element_size && argument->is_written)
            check_same_image(checker, checked, i);
        if (argument->memory.element_size && argument->is_read && !checked->is_interpreted)
            check_sampler(checker, checked, i);
        if (argument->is_untouched && argument->is_read && !checked->has_unset_checked &&
            !cltape_launch_uses(launch, i, true))
            check_untouched(checker, checked, i);
    }
}
