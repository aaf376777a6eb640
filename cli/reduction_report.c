#include "cli/reduction_report.h"

#include "cli/replay_report.h"

json_t *cltape_reduction_code_json(const struct cltape_reduction *reduction)
{
    if (!reduction->code_size_before && !reduction->notes.count)
        return json_null();
    return json_pack("{ss so so si sb so}", "unit", reduction->is_spirv ? "bytes" : "lines",
                     "before", cltape_json_count(reduction->code_size_before), "after",
                     cltape_json_count(reduction->code_size), "candidates", reduction->candidates,
                     "out_of_time", reduction->is_out_of_time, "notes",
                     cltape_remarks_json(&reduction->notes));
}

void cltape_reduction_print_code(const struct cltape_reduction *reduction)
{
    if (reduction->code_size_before)
        cltape_print("  its %s has %" PRIu64 " %s, from %" PRIu64 ", after %u candidate%s%s\n",
                     reduction->is_spirv ? "SPIR-V" : "source", reduction->code_size,
                     reduction->is_spirv ? "bytes" : "lines", reduction->code_size_before,
                     COUNTED(reduction->candidates),
                     reduction->is_out_of_time ? "; more --effort may shorten it" : "");
    cltape_print_each("note", cltape_remarks_json(&reduction->notes));
}
