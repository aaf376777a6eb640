/* Decides which of Oclgrind's reports about a launch are faults, and words them. */
#include "analysis/check/checker.h"
#include "replayer/plan/macros.h"

struct judge {
    struct cltape_checker *checker;
    struct cltape_checked_launch *checked;
    const struct cltape_interpretation *interpretation;
    const char *doubt;  /* interned: why no report about the launch can be trusted; or NULL */
    GHashTable *voiced; /* the set of doubts that have been listed, each with its first line */
    bool diverges, writes_outside_image, reads_beyond;
};

/* What a report comes to. */
struct verdict {
    struct cltape_fault fault;
    GString *message;
    const char *doubt; /* a clause that says why it may be harmless; or NULL */
};

static const char *const space_names[CLTAPE_REPORT_SPACE_COUNT] = {"global", "local", "private"};

static struct cltape_source_line line_at(const struct judge *judge,
                                         const struct cltape_report_site *site)
{
    return cltape_code_line(judge->checked->code, site->file, site->line);
}

static void put_item(const struct judge *judge, GString *out, const struct cltape_report_site *site)
{
    uint64_t dimensions = judge->checked->launch.work_dim;
    g_string_append(out, !site->has_item  ? "a work-group"
                         : dimensions > 1 ? "work-item ("
                                          : "work-item ");
    for (size_t axis = 0; site->has_item && axis < dimensions; axis++)
        g_string_append_printf(out, "%s%" PRIu64, axis ? ", " : "", site->item[axis]);
    g_string_append(out, site->has_item && dimensions > 1 ? ")" : "");
}

static void put_argument(const struct judge *judge, struct verdict *verdict, size_t index)
{
    g_autofree char *title = cltape_argument_title(judge->checked, index);
    g_string_append(verdict->message, title);
    verdict->fault.object = cltape_launch_argument(&judge->checked->launch, index)->memory.id;
}

/* Returns the argument that a report's address belongs to, or -1. */
static int find_argument(const struct judge *judge, const struct cltape_oclgrind_report *report,
                         int64_t *offset)
{
    uint64_t number = cltape_address_object(report->address, offset);
    return report->space == CLTAPE_IN_GLOBAL_MEMORY
               ? cltape_launch_find_object(&judge->checked->launch, number)
               : -1;
}

static void judge_bounds(const struct judge *judge, const struct cltape_oclgrind_report *report,
                         struct verdict *verdict)
{
    bool writes = report->kind == CLTAPE_REPORT_INVALID_WRITE;
    int64_t offset;
    int index = find_argument(judge, report, &offset);
    verdict->fault.kind = writes ? CLTAPE_FAULT_WRITE_BEYOND : CLTAPE_FAULT_READ_BEYOND;
    g_string_append_printf(verdict->message, " %s %" PRIu64 " byte%s ", writes ? "writes" : "reads",
                           report->size, report->size == 1 ? "" : "s");
    if (index >= 0) {
        g_string_append_printf(verdict->message, "at offset %" PRId64 " of ", offset);
        put_argument(judge, verdict, (size_t)index);
        g_string_append_printf(
            verdict->message, ", which has %" PRIu64 " bytes",
            cltape_launch_argument(&judge->checked->launch, (size_t)index)->memory.size);
    } else if (report->address <= UINT32_MAX) {
        g_string_append(verdict->message, "through a null pointer");
    } else {
        g_string_append_printf(
            verdict->message, "outside its array in %s memory",
            report->space == CLTAPE_IN_GLOBAL_MEMORY ? "constant" : space_names[report->space]);
    }
}

/* Returns the image that a signal is about, by the accesses at its line; or -1. */
static int find_image(const struct judge *judge, const struct cltape_report_site *site,
                      enum cltape_signal signal, const int64_t pixel[2])
{
    const struct cltape_launch *launch = &judge->checked->launch;
    const struct cltape_value *accesses = CLTAPE_PART(judge->checked->notes, NOTES_ACCESSES);
    for (size_t i = 0; i < cltape_value_length(accesses); i++) {
        const struct cltape_value *access = &accesses->items[i];
        uint64_t index = CLTAPE_PART(access, ACCESS_PARAMETER)->number,
                 kind = CLTAPE_PART(access, ACCESS_KIND)->number;
        if (index >= launch->arguments->len ||
            CLTAPE_PART(access, ACCESS_LINE)->number != site->line ||
            (kind == CLTAPE_ACCESS_WRITES) != (signal == CLTAPE_SIGNAL_WRITE_OUTSIDE))
            continue;
        const struct cltape_memory *image = &cltape_launch_argument(launch, index)->memory;
        if (signal == CLTAPE_SIGNAL_FILTERED_INTEGERS
                ? kind == CLTAPE_ACCESS_READS_INTEGER_PIXELS
                : image->element_size &&
                      ((uint64_t)pixel[0] >= image->extent[0] ||
                       (uint64_t)pixel[1] >= image->extent[1] || image->extent[2] > 1))
            return (int)index;
    }
    return -1;
}

static void judge_signal(const struct judge *judge, const struct cltape_oclgrind_report *report,
                         struct verdict *verdict)
{
    const unsigned above = 64 - CLTAPE_PIXEL_BITS;
    const int64_t pixel[] = {(int64_t)(report->address >> CLTAPE_PIXEL_BITS << above) >> above,
                             (int64_t)(report->address << above) >> above};
    enum cltape_signal signal = cltape_report_signal(report);
    bool writes = signal == CLTAPE_SIGNAL_WRITE_OUTSIDE,
         filters = signal == CLTAPE_SIGNAL_FILTERED_INTEGERS;
    int index = find_image(judge, report->sites, signal, pixel);
    verdict->fault.kind = writes    ? CLTAPE_FAULT_WRITE_BEYOND
                          : filters ? CLTAPE_FAULT_FILTERED_INTEGERS
                                    : CLTAPE_FAULT_READ_OUTSIDE_IMAGE;
    if (filters)
        g_string_append(verdict->message, " reads integers from ");
    else
        g_string_append_printf(verdict->message,
                               " %s the pixel (%" PRId64 ", %" PRId64 "), outside ",
                               writes ? "writes" : "reads", pixel[0], pixel[1]);
    if (index >= 0)
        put_argument(judge, verdict, (size_t)index);
    else
        g_string_append(verdict->message, "an image");
    if (index >= 0 && !filters) {
        const uint64_t *extent =
            cltape_launch_argument(&judge->checked->launch, (size_t)index)->memory.extent;
        g_string_append_printf(verdict->message, " of %" PRIu64 "x%" PRIu64, extent[0], extent[1]);
    }
    g_string_append(
        verdict->message,
        writes ? ""
        : filters
            ? " through a linear sampler; use CLK_FILTER_NEAREST"
            : ", with no addressing mode; use CLK_ADDRESS_CLAMP_TO_EDGE or test the coordinates");
}

static const char *doubt_race(const struct judge *judge,
                              const struct cltape_oclgrind_report *report,
                              const struct cltape_report_site *writer,
                              const struct cltape_report_site *other)
{
    const struct cltape_interpretation *interpretation = judge->interpretation;
    size_t orders = report->space == CLTAPE_IN_LOCAL_MEMORY ? CLTAPE_NOTES_ORDERS_LOCAL
                                                            : CLTAPE_NOTES_ORDERS_GLOBAL;
    if (!writer->has_item || !other->has_item)
        return "it does not follow asynchronous copies closely";
    if (cltape_value_item(judge->checked->notes, orders)->number)
        return "the kernel's atomics may put the accesses in order";
    if (interpretation->lacks_only_fence[report - interpretation->reports] &&
        other->action == CLTAPE_SITE_READS && other->line < writer->line)
        return "the read seems to come first, and a barrier with another fence lies between";
    return NULL;
}

/* Returns false for a race that follows from another fault, or that is a way to spare an atomic. */
static bool judge_race(const struct judge *judge, const struct cltape_oclgrind_report *report,
                       struct verdict *verdict)
{
    static const char *const verbs[CLTAPE_SITE_ACTION_COUNT] = {"reads", "writes", "updates",
                                                                "updates"};
    bool is_swapped = report->sites[0].action != CLTAPE_SITE_WRITES &&
                      report->sites[1].action != CLTAPE_SITE_READS;
    const struct cltape_report_site *writer = &report->sites[is_swapped],
                                    *other = &report->sites[!is_swapped];
    int64_t offset;
    int index = find_argument(judge, report, &offset);
    const struct cltape_launch *launch = &judge->checked->launch;
    bool is_image =
        index >= 0 && cltape_launch_argument(launch, (size_t)index)->memory.element_size;
    if (judge->diverges ||
        (writer->action == CLTAPE_SITE_UPDATES && other->action == CLTAPE_SITE_READS) ||
        (is_image &&
         (judge->writes_outside_image || cltape_launch_uses(launch, (size_t)index, false))))
        return false;
    verdict->fault.kind = CLTAPE_FAULT_RACE;
    verdict->fault.line = line_at(judge, writer);
    put_item(judge, g_string_truncate(verdict->message, 0), writer);
    g_string_append_printf(verdict->message, " %s ", verbs[writer->action]);
    if (index >= 0) {
        g_string_append_printf(verdict->message, "offset %" PRId64 " of ", offset);
        put_argument(judge, verdict, (size_t)index);
    } else {
        g_string_append_printf(verdict->message, "%s memory", space_names[report->space]);
    }
    g_string_append(verdict->message, ", which ");
    put_item(judge, verdict->message, other);
    struct cltape_source_line line = line_at(judge, other);
    g_string_append_printf(verdict->message, " %s", verbs[other->action]);
    if (line.number)
        g_string_append_printf(verdict->message, " at %s:%" PRIu64, line.file, line.number);
    g_string_append_printf(
        verdict->message,
        writer->group == other->group
            ? ", with no barrier for %s memory between them"
            : ", in another work-group; no barrier orders %s memory between those",
        space_names[report->space]);
    verdict->doubt = doubt_race(judge, report, writer, other);
    return true;
}

/* Returns false if the report is nothing to speak of. */
static bool judge_report(const struct judge *judge, const struct cltape_oclgrind_report *report,
                         struct verdict *verdict)
{
    GString *message = verdict->message;
    put_item(judge, message, report->sites);
    if (cltape_report_signal(report) != CLTAPE_SIGNAL_COUNT) {
        judge_signal(judge, report, verdict);
    } else if (report->kind == CLTAPE_REPORT_INVALID_READ ||
               report->kind == CLTAPE_REPORT_INVALID_WRITE) {
        judge_bounds(judge, report, verdict);
        return report->kind == CLTAPE_REPORT_INVALID_WRITE ||
               report->sites->action == CLTAPE_SITE_READS;
    } else if (report->kind == CLTAPE_REPORT_RACE) {
        return judge_race(judge, report, verdict);
    } else if (report->kind == CLTAPE_REPORT_FORBIDDEN_READ ||
               report->kind == CLTAPE_REPORT_FORBIDDEN_WRITE) {
        verdict->fault.kind = CLTAPE_FAULT_FORBIDDEN_ACCESS;
        g_string_append(message, report->kind == CLTAPE_REPORT_FORBIDDEN_READ
                                     ? " reads an object that was made with CL_MEM_WRITE_ONLY"
                                     : " writes an object that was made with CL_MEM_READ_ONLY");
    } else if (report->kind == CLTAPE_REPORT_MISALIGNED) {
        verdict->fault.kind = CLTAPE_FAULT_MISALIGNED;
        g_string_append(message,
                        " uses a pointer that is not aligned for its type; use vloadn or vstoren");
    } else if (report->kind == CLTAPE_REPORT_DIVERGENCE) {
        verdict->fault.kind = CLTAPE_FAULT_DIVERGENCE;
        g_string_printf(message, "not all work-items of a group reach this %s alike",
                        strstr(report->title, "async") ? "asynchronous copy" : "barrier");
    } else {
        verdict->doubt = report->kind == CLTAPE_REPORT_ARRAY_INDEX
                             ? "that is harmless where arrays are walked as one"
                             : "cltape does not know what that means";
    }
    return true;
}

/* `what` is a phrase for the fault, in case it is in doubt. */
static void conclude(const struct judge *judge, const struct verdict *verdict, const char *what)
{
    const struct cltape_fault *fault = &verdict->fault;
    const char *doubt = verdict->doubt ? verdict->doubt : judge->doubt;
    g_autofree char *place =
        fault->line.number
            ? g_strdup_printf(" at %s:%" PRIu64, fault->line.file, fault->line.number)
            : NULL;
    if (!doubt)
        cltape_check_add_fault(judge->checker->check, *fault, "%s", verdict->message->str);
    else if (g_hash_table_add(judge->voiced, g_strconcat(what, doubt, NULL)))
        cltape_check_add_unchecked(judge->checker->check, fault->kernel, fault->call,
                                   "Oclgrind shows %s%s, but %s", what, place ? place : "", doubt);
}

static void take_report(const struct judge *judge, const struct cltape_oclgrind_report *report)
{
    static const char *const phrases[CLTAPE_REPORT_KIND_COUNT] = {
        [CLTAPE_REPORT_INVALID_READ] = "an access out of bounds",
        [CLTAPE_REPORT_INVALID_WRITE] = "an access out of bounds",
        [CLTAPE_REPORT_ARRAY_INDEX] = "an index beyond an array's declared size",
        [CLTAPE_REPORT_RACE] = "a data race",
        [CLTAPE_REPORT_DIVERGENCE] = "a divergent barrier",
    };
    g_autoptr(GString) message = g_string_new(NULL);
    g_autofree char *title = g_strdup_printf("\"%s\"", report->title);
    struct verdict verdict = {cltape_fault_in(judge->checked, CLTAPE_FAULT_KIND_COUNT), message,
                              NULL};
    verdict.fault.line = line_at(judge, report->sites);
    if (judge_report(judge, report, &verdict))
        conclude(judge, &verdict, phrases[report->kind] ? phrases[report->kind] : title);
}

static const struct cltape_value *find_variable(const struct judge *judge, uint64_t number)
{
    const struct cltape_value *variables = CLTAPE_PART(judge->checked->notes, NOTES_VARIABLES);
    for (size_t i = 0; i < cltape_value_length(variables); i++)
        if (CLTAPE_PART(&variables->items[i], VARIABLE_NUMBER)->number == number)
            return &variables->items[i];
    return &cltape_null;
}

/* Padding and spare lanes are copied along with the rest, which is no fault. So the mark must have
 * been read by itself, unless the memory has no such parts. */
static void take_unset(const struct judge *judge, const struct cltape_unset_variable *unset)
{
    const struct cltape_launch *launch = &judge->checked->launch;
    const struct cltape_value *variable = find_variable(judge, unset->number);
    enum cltape_signal signal = cltape_report_signal(&unset->read);
    /* A read beyond an object gives any value, so the results may change without the mark. */
    if (judge->reads_beyond && signal == CLTAPE_SIGNAL_COUNT)
        return;
    g_autoptr(GString) message = g_string_new("its results depend on ");
    struct verdict verdict = {cltape_fault_in(judge->checked, CLTAPE_FAULT_UNSET_VARIABLE), message,
                              NULL};
    verdict.fault.line = line_at(judge, unset->read.sites);
    uint64_t elements = CLTAPE_PART(variable, VARIABLE_ELEMENTS)->number;
    bool is_fault = signal == CLTAPE_SIGNAL_MARK_READ || elements == CLTAPE_OF_SCALARS;
    if (variable->type) {
        g_string_append_printf(message, "the %s variable '%s', which it reads before it is set",
                               CLTAPE_PART(variable, VARIABLE_IS_LOCAL)->number ? "local"
                                                                                : "private",
                               cltape_value_text(CLTAPE_PART(variable, VARIABLE_NAME)));
    } else if (unset->number < launch->arguments->len) {
        const struct cltape_launch_argument *argument =
            cltape_launch_argument(launch, unset->number);
        verdict.fault.kind = CLTAPE_FAULT_UNWRITTEN;
        verdict.fault.may_be_rim = !argument->is_untouched;
        g_string_append(message, argument->is_untouched ? "" : "bytes of ");
        put_argument(judge, &verdict, unset->number);
        g_string_append(message, ", to which nothing has written");
        is_fault |= argument->is_untouched || argument->memory.element_size ||
                    signal == CLTAPE_SIGNAL_MARK_BYTE_READ;
        if (!verdict.fault.line.number)
            verdict.fault.line = cltape_argument_line(judge->checked, unset->number);
    }
    if (is_fault)
        conclude(judge, &verdict, "a use of memory that nothing has set");
    else if (elements == CLTAPE_OF_VECTORS)
        cltape_check_add_unchecked(judge->checker->check, launch->kernel, launch->call,
                                   "its results have lanes of '%s' that it never sets, and whether "
                                   "anything uses those is not known",
                                   cltape_value_text(CLTAPE_PART(variable, VARIABLE_NAME)));
}

/* Hash functions let signed integers overflow on every driver, and a wrong index may be clamped. */
static void take_undefined(const struct judge *judge, const struct cltape_oclgrind_report *report)
{
    static const char *const phrases[CLTAPE_SIGNAL_COUNT + 1] = {
        [CLTAPE_SIGNAL_DIVISION_BY_ZERO] = "a division by zero",
        [CLTAPE_SIGNAL_OUT_OF_RANGE] = "a conversion of a number that its integer type cannot hold",
        [CLTAPE_SIGNAL_BEYOND_24_BITS] = "a factor of more than 24 bits in mul24 or mad24",
        [CLTAPE_SIGNAL_DISORDERED] = "bounds in the wrong order in clamp or smoothstep",
        [CLTAPE_SIGNAL_NAN_OPERAND] = "a NaN in min or max",
        [CLTAPE_SIGNAL_OVERFLOW] = "an overflow of a signed integer",
    };
    struct verdict verdict = {
        cltape_fault_in(judge->checked, CLTAPE_FAULT_KIND_COUNT),
        .doubt = "whether its undefined result is the cause of a difference is not known"};
    verdict.fault.line = line_at(judge, report->sites);
    struct cltape_check *check = judge->checker->check;
    enum cltape_signal signal = cltape_report_signal(report);
    guint count = check->unchecked->len;
    if (phrases[signal])
        conclude(judge, &verdict, phrases[signal]);
    check->optimiser_doubts += signal == CLTAPE_SIGNAL_OVERFLOW && check->unchecked->len > count;
}

/* Oclgrind may have run other code than the driver did, or other groups. */
static const char *find_doubt(const struct cltape_checker *checker,
                              const struct cltape_checked_launch *checked)
{
    const GArray *devices = checker->session->prescan->devices;
    for (guint i = 0; i < devices->len; i++) {
        const struct cltape_recorded_device *device =
            &g_array_index(devices, struct cltape_recorded_device, i);
        const char *macro =
            device->is_used ? cltape_macro_of_unknown_value(checked->facts, device) : NULL;
        g_autofree char *doubt =
            macro ? g_strdup_printf("its code depends on the driver's macro %s", macro) : NULL;
        if (doubt)
            return g_intern_string(doubt);
    }
    return !checked->has_local_size && !checked->has_overrun &&
                   cltape_facts_freedoms(checked->facts) & CLTAPE_FREE_GROUP_SIZE
               ? "the kernel depends on its local size, which the launch leaves to the driver"
               : NULL;
}

/* Whether a work-item may read what another writes. */
static bool shares_memory(const struct cltape_checked_launch *checked)
{
    const struct cltape_launch *launch = &checked->launch;
    for (guint i = 0; i < launch->arguments->len; i++)
        if (cltape_launch_has_object_at(launch, i) && cltape_launch_uses(launch, i, true) &&
            cltape_launch_uses(launch, i, false))
            return true;
    return CLTAPE_PART(checked->notes, NOTES_READS_LOCAL)->number;
}

static bool is_cleared(const struct judge *judge, uint64_t groups)
{
    const struct cltape_interpretation *interpretation = judge->interpretation;
    if (interpretation->has_suspect)
        return interpretation->has_raced_suspect || !shares_memory(judge->checked);
    return interpretation->groups[CLTAPE_STEP_ACCESSES] >= groups &&
           interpretation->groups[CLTAPE_STEP_RACES] >= groups;
}

static void note_coverage(const struct judge *judge,
                          const struct cltape_interpretation *interpretation)
{
    static const char *const prefixes[CLTAPE_STEP_COUNT] = {
        [CLTAPE_STEP_ACCESSES] = "",
        [CLTAPE_STEP_RACES] = "data races were not looked for: ",
        [CLTAPE_STEP_UNSET] = "uninitialised values were not looked for: ",
        [CLTAPE_STEP_ARITHMETIC] = "undefined arithmetic was not looked for: ",
    };
    struct cltape_checked_launch *checked = judge->checked;
    struct cltape_coverage *coverage =
        cltape_check_coverage(judge->checker->check, checked->launch.kernel);
    uint64_t counts[3], groups = cltape_launch_count_groups(&checked->launch, counts);
    uint64_t interpreted = MIN(interpretation->groups[CLTAPE_STEP_ACCESSES], groups);
    checked->is_interpreted = !interpretation->obstacles[CLTAPE_STEP_ACCESSES][0];
    checked->is_wholly_interpreted =
        checked->is_interpreted && interpreted == groups && !judge->doubt;
    checked->has_unset_checked =
        checked->is_interpreted && !interpretation->obstacles[CLTAPE_STEP_UNSET][0];
    for (size_t step = 0; step < (checked->is_interpreted ? CLTAPE_STEP_COUNT : 1); step++)
        if (prefixes[step] && interpretation->obstacles[step][0] &&
            (step != CLTAPE_STEP_ARITHMETIC ||
             (judge->checker->doubts_arithmetic && !interpretation->undefined.address)))
            cltape_check_add_unchecked(judge->checker->check, checked->launch.kernel,
                                       checked->launch.call, "%s%s", prefixes[step],
                                       interpretation->obstacles[step]);
    if (!checked->is_interpreted)
        return;
    coverage->interpreted = MIN(coverage->interpreted + checked->repeats, coverage->launches);
    coverage->cleared += is_cleared(judge, groups);
    coverage->groups += groups;
    coverage->interpreted_groups += interpreted;
}

/* An index beyond an array that is also beyond its object needs no remark of its own. */
static bool is_redundant(const struct cltape_interpretation *interpretation,
                         const struct cltape_oclgrind_report *report)
{
    for (size_t i = 0;
         report->kind == CLTAPE_REPORT_ARRAY_INDEX && i < interpretation->report_count; i++) {
        const struct cltape_oclgrind_report *other = &interpretation->reports[i];
        if (other->sites->line == report->sites->line &&
            (other->kind == CLTAPE_REPORT_INVALID_READ ||
             other->kind == CLTAPE_REPORT_INVALID_WRITE))
            return true;
    }
    return false;
}

void cltape_check_interpretation(struct cltape_checker *checker,
                                 struct cltape_checked_launch *checked,
                                 const struct cltape_interpretation *interpretation)
{
    g_autoptr(GHashTable) voiced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct judge judge = {checker, checked, interpretation, find_doubt(checker, checked),
                          .voiced = voiced};
    for (size_t i = 0; i < interpretation->report_count; i++) {
        judge.diverges |= interpretation->reports[i].kind == CLTAPE_REPORT_DIVERGENCE;
        judge.reads_beyond |= interpretation->reports[i].kind == CLTAPE_REPORT_INVALID_READ;
        judge.writes_outside_image |=
            cltape_report_signal(&interpretation->reports[i]) == CLTAPE_SIGNAL_WRITE_OUTSIDE;
    }
    for (size_t i = 0; i < interpretation->report_count; i++)
        if (!is_redundant(interpretation, &interpretation->reports[i]))
            take_report(&judge, &interpretation->reports[i]);
    /* After a race or a missed barrier, a variable may only not be set yet. */
    bool is_racy = judge.diverges || cltape_check_find_fault(checker->check, CLTAPE_FAULT_RACE,
                                                             checked->launch.kernel);
    for (size_t i = 0; i < interpretation->unset_count; i++)
        if (!is_racy ||
            !CLTAPE_PART(find_variable(&judge, interpretation->unset[i].number), VARIABLE_IS_LOCAL)
                 ->number)
            take_unset(&judge, &interpretation->unset[i]);
    take_undefined(&judge, &interpretation->undefined);
    checked->non_finite_line = line_at(&judge, interpretation->non_finite.sites);
    for (size_t i = 0; !judge.doubt && i < CLTAPE_MOST_ARGUMENTS; i++)
        checked->used_images[i] |= interpretation->used_images[i] != 0;
    note_coverage(&judge, interpretation);
}
