#include "replayer/inspection/inspection.h"

bool cltape_plan_inspect(struct cltape_plan *plan, struct cltape_error *error)
{
    if (plan->prescan->is_inspected)
        return true;
    plan->prescan->is_inspected = true;
    g_autoptr(GPtrArray) programs = cltape_program_table_list(&plan->prescan->program_table);
    for (guint i = 0; i < programs->len; i++) {
        struct cltape_recorded_program *program = programs->pdata[i];
        if (*cltape_program_kernels(program))
            program->why_no_facts = g_strdup("this build of cltape has no inspector");
    }
    return cltape_prescan_find_unordered(plan->prescan, error);
}
