/* Finds Oclgrind, and reads the reports that it prints about kernels. */
#pragma once

#include "replayer/result/findings.h"

/* Returns the path of its driver, or NULL if it is not installed. Free it. */
char *cltape_oclgrind_library(void);

enum cltape_oclgrind_report_kind {
    CLTAPE_REPORT_OTHER,
    CLTAPE_REPORT_FATAL, /* it cannot go on with the kernel */
    CLTAPE_REPORT_INVALID_READ,
    CLTAPE_REPORT_INVALID_WRITE,
    CLTAPE_REPORT_FORBIDDEN_READ, /* by the object's flags */
    CLTAPE_REPORT_FORBIDDEN_WRITE,
    CLTAPE_REPORT_MISALIGNED,
    CLTAPE_REPORT_ARRAY_INDEX, /* beyond an array's declared size, but perhaps within its object */
    CLTAPE_REPORT_RACE,
    CLTAPE_REPORT_DIVERGENCE,
    CLTAPE_REPORT_KIND_COUNT
};

enum cltape_report_space {
    CLTAPE_IN_GLOBAL_MEMORY,
    CLTAPE_IN_LOCAL_MEMORY,
    CLTAPE_IN_PRIVATE_MEMORY,
    CLTAPE_REPORT_SPACE_COUNT
};

enum cltape_report_action {
    CLTAPE_SITE_READS,
    CLTAPE_SITE_WRITES,
    CLTAPE_SITE_COUNTS,  /* with an atomic that adds or subtracts */
    CLTAPE_SITE_UPDATES, /* with any other atomic */
    CLTAPE_SITE_ACTION_COUNT
};

/* An instruction, and who ran it. */
struct cltape_report_site {
    char file[CLTAPE_NAME_SIZE];
    uint64_t line; /* 0 if it is not known */
    enum cltape_report_action action;
    uint64_t has_item, item[3], group; /* the local id, and the first part of the group's */
};

struct cltape_oclgrind_report {
    enum cltape_oclgrind_report_kind kind;
    char title[CLTAPE_NAME_SIZE]; /* its first line, without the address */
    char kernel[CLTAPE_NAME_SIZE];
    enum cltape_report_space space;
    uint64_t address, size;
    struct cltape_report_site sites[2]; /* only a race or a divergence has a second */
};

/* Whether two reports are of one kind, about the same lines of the same kernel. */
bool cltape_reports_are_alike(const struct cltape_oclgrind_report *first,
                              const struct cltape_oclgrind_report *second);

/* Makes one that a worker wrote safe to read. */
void cltape_report_sanitise(struct cltape_oclgrind_report *report);

/* A listener reads reports from a pipe, in a thread of its own, for as long as the worker lives. */
struct cltape_report_listener;

/* Has all later contexts of Oclgrind's report to `take`, which that thread calls. Call it before a
 * driver is loaded. Returns NULL if the system refuses. */
struct cltape_report_listener *
cltape_reports_listen(void (*take)(void *context, struct cltape_oclgrind_report *report),
                      void *context);

/* Returns the descriptor that leads to the listener. */
int cltape_reports_writer(const struct cltape_report_listener *listener);

/* Waits until all that has been reported so far is taken. */
void cltape_reports_await(struct cltape_report_listener *listener);
