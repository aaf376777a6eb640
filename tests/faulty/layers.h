/* A call passes through three tables:
 *   loader -> faulty_dispatch -> faulty_layers -> faulty_driver
 *
 * The first counts the call and injects faults. The second is a copy of the third with some slots
 * replaced. The third calls the real driver, and routes the calls on new objects back to the
 * first. */
#pragma once

#include "opencl.h"

extern const cl_icd_dispatch faulty_dispatch;
extern cl_icd_dispatch faulty_layers;
extern cl_icd_dispatch faulty_driver;

/* Each of these replaces the slots that its job needs, and passes calls on to what was in them. */
void devices_install(cl_icd_dispatch *table);
void contexts_install(cl_icd_dispatch *table);
void programs_install(cl_icd_dispatch *table);
void commands_install(cl_icd_dispatch *table);
void argument_info_install(cl_icd_dispatch *table);
void arguments_install(cl_icd_dispatch *table);
void launches_install(cl_icd_dispatch *table);
void identity_install(cl_icd_dispatch *table);
void limits_install(cl_icd_dispatch *table);
void stale_install(cl_icd_dispatch *table);
void compiler_install(cl_icd_dispatch *table);
void gl_install(cl_icd_dispatch *table);
void semaphores_install(cl_icd_dispatch *table);
void extensions_install(cl_icd_dispatch *table);
void lookup_install(cl_icd_dispatch *table);
