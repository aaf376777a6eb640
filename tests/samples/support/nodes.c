#include "tests/samples/support/nodes.h"

static const char source[] = "struct node { uchar bytes[1024]; uintptr_t next, last; };\n"
                             "kernel void increment(global uchar *start)\n"
                             "{\n"
                             "    global struct node *first = (global struct node *)start;\n"
                             "    size_t i = get_global_id(0);\n"
                             "    for (uintptr_t at = (uintptr_t)first; at;) {\n"
                             "        global struct node *node = (global struct node *)at;\n"
                             "        node->bytes[i] += 1;\n"
                             "        if (i == 0)\n"
                             "            first->last = at;\n"
                             "        at = node->next;\n"
                             "    }\n"
                             "}\n";

struct rig open_list_rig(void)
{
    struct session session = open_session();
    return open_rig_with(session, build_kernel(&session, source, "increment"));
}
