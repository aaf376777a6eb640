#include "cli/check_report.h"

#include "analysis/text/text.h"

enum {
    MOST_NAMED_KERNELS = 6
};

static json_t *number_or_null(uint64_t number)
{
    return number ? cltape_json_count(number) : json_null();
}

static json_t *fault_json(const struct cltape_fault *fault)
{
    const struct cltape_json_member members[] = {
        {"kind", json_string(cltape_fault_kind_names[fault->kind])},
        {"severity", json_string(fault->kind == CLTAPE_FAULT_NON_FINITE ? "remark" : "fault")},
        {"call", cltape_json_count(fault->call)},
        {"function", cltape_json_text(fault->function)},
        {"kernel", cltape_json_text(fault->kernel)},
        {"file", cltape_json_text(fault->line.file)},
        {"line", number_or_null(fault->line.number)},
        {"source", cltape_json_text(fault->line.text)},
        {"object",
         cltape_json_text(fault->object ? cltape_object_label(fault->object).text : NULL)},
        {"count", cltape_json_count(fault->count)},
        {"message", cltape_json_text(fault->message)},
    };
    return cltape_json_object(members, G_N_ELEMENTS(members));
}

static json_t *unchecked_json(const struct cltape_unchecked *unchecked)
{
    return json_pack("{so so so}", "kernel", cltape_json_text(unchecked->kernel), "call",
                     number_or_null(unchecked->call), "reason",
                     cltape_json_text(unchecked->reason));
}

static json_t *coverage_json(const struct cltape_coverage *coverage)
{
    const struct cltape_json_member members[] = {
        {"kernel", cltape_json_text(coverage->kernel)},
        {"launches", cltape_json_count(coverage->launches)},
        {"guarded_launches", cltape_json_count(coverage->guarded)},
        {"interpreted_launches", cltape_json_count(coverage->interpreted)},
        {"work_groups", cltape_json_count(coverage->groups)},
        {"interpreted_work_groups", cltape_json_count(coverage->interpreted_groups)},
    };
    return cltape_json_object(members, G_N_ELEMENTS(members));
}

json_t *cltape_check_json(const struct cltape_check *check)
{
    if (!check)
        return json_null();
    json_t *faults = json_array(), *unchecked = json_array(), *coverage = json_array();
    for (guint i = 0; i < check->faults->len; i++)
        json_array_append_new(faults, fault_json(check->faults->pdata[i]));
    for (guint i = 0; i < check->unchecked->len; i++)
        json_array_append_new(unchecked, unchecked_json(check->unchecked->pdata[i]));
    for (guint i = 0; i < check->coverage->len; i++)
        json_array_append_new(coverage, coverage_json(check->coverage->pdata[i]));
    return json_pack("{so so so}", "findings", faults, "unchecked", unchecked, "coverage",
                     coverage);
}

static void print_fault(const struct cltape_fault *fault)
{
    bool is_remark = fault->kind == CLTAPE_FAULT_NON_FINITE;
    g_autofree char *title = cltape_call_title(fault->call, fault->function, fault->kernel);
    cltape_print_in(is_remark ? CLTAPE_TONE_ODD : CLTAPE_TONE_BAD,
                    cltape_fault_kind_names[fault->kind]);
    cltape_print("%s: %s", is_remark ? " (a remark)" : "", title);
    if (fault->count > 1)
        cltape_print(", and %" PRIu64 " more call%s", COUNTED(fault->count - 1));
    cltape_print("\n");
    if (fault->line.number)
        cltape_print("  %s:%" PRIu64 "%s%s\n", fault->line.file, fault->line.number,
                     fault->line.text ? ": " : "", fault->line.text ? fault->line.text : "");
    cltape_print("  %s\n", fault->message);
}

void cltape_check_print_faults(const struct cltape_check *check)
{
    for (guint i = 0; i < check->faults->len; i++)
        print_fault(check->faults->pdata[i]);
}

void cltape_check_print_unchecked(const struct cltape_check *check)
{
    const struct cltape_unchecked *const *all = (const void *)check->unchecked->pdata;
    g_autoptr(GHashTable) printed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint first = 0; first < check->unchecked->len; first++) {
        if (!g_hash_table_add(printed, all[first]->reason))
            continue;
        unsigned count = 0;
        cltape_print("unchecked:");
        for (guint i = first; i < check->unchecked->len; i++)
            if (g_str_equal(all[i]->reason, all[first]->reason) && count++ < MOST_NAMED_KERNELS)
                cltape_print("%s %s", count > 1 ? "," : "", all[i]->kernel);
        if (count > MOST_NAMED_KERNELS)
            cltape_print(" and %u more", count - MOST_NAMED_KERNELS);
        cltape_print("\n  %s\n", all[first]->reason);
    }
}

void cltape_check_print_coverage(const struct cltape_check *check)
{
    struct cltape_coverage sum = {0};
    for (guint i = 0; i < check->coverage->len; i++) {
        const struct cltape_coverage *coverage = check->coverage->pdata[i];
        sum.launches += coverage->launches;
        sum.guarded += coverage->guarded;
        sum.interpreted += coverage->interpreted;
        sum.groups += coverage->groups;
        sum.interpreted_groups += coverage->interpreted_groups;
    }
    if (!sum.launches)
        return;
    cltape_print("Oclgrind checked %u of %u kernel%s", cltape_check_count_interpreted(check),
                 COUNTED(check->coverage->len));
    if (sum.groups)
        cltape_print(" and %" PRIu64 " of %" PRIu64 " launch%s, by running %" PRIu64 " of %" PRIu64
                     " work-group%s",
                     sum.interpreted, sum.launches, sum.launches == 1 ? "" : "es",
                     sum.interpreted_groups, COUNTED(sum.groups));
    cltape_print(". %" PRIu64 " launch%s had guard bytes around every output.\n", sum.guarded,
                 sum.guarded == 1 ? "" : "es");
}

void cltape_check_print_blame(const struct cltape_check *check)
{
    if (!check || !cltape_check_count_faults(check))
        return;
    cltape_print("The program is at fault, in a way that can explain this. Fix that before you "
                 "blame a driver:\n");
    cltape_check_print_faults(check);
    cltape_print("The difference:\n");
}

void cltape_check_print_outcome(const struct cltape_check *check)
{
    if (!check || cltape_check_count_faults(check))
        return;
    for (guint i = 0; i < check->unchecked->len; i++) {
        const struct cltape_unchecked *unchecked = check->unchecked->pdata[i];
        cltape_print("  not checked for the program's own faults: %s\n", unchecked->reason);
    }
    for (guint i = 0; !check->unchecked->len && i < check->coverage->len; i++) {
        const struct cltape_coverage *coverage = check->coverage->pdata[i];
        if (coverage->interpreted_groups)
            cltape_print("  Oclgrind finds no fault of the program in %" PRIu64 " of the %" PRIu64
                         " work-groups of %s\n",
                         coverage->interpreted_groups, coverage->groups, coverage->kernel);
    }
}
