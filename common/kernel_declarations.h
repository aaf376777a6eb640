/* Finds the kernels that a source declares, without expanding its macros. */
#pragma once

/* `rest` is the text after the parenthesis that opens the kernel's parameters. */
typedef void cltape_kernel_visitor(void *context, const char *name, const char *rest);

void cltape_source_visit_kernels(const char *source, cltape_kernel_visitor *visit, void *context);
