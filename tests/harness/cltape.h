/* The cltape command lines that most tests need. All of them work on TRACE. */
#pragma once

#include "tests/harness/document.h"

#define TRACE "t.cltape"

/* Goes before a command to run it on the faulty driver: record(ON_FAULTY "FAULTY_EXTRAS=1 app"). */
#define ON_FAULTY "env OCL_ICD_VENDORS=\"$FAULTY\" "

/* Parts of a target that make the faulty driver another release of PoCL, another vendor's, or one
 * for OpenCL 1.2. */
#define OTHER_RELEASE "FAULTY_DRIVER_VERSION=99.1"
#define OTHER_VENDOR \
    "FAULTY_PLATFORM_NAME=Acme CL,FAULTY_PLATFORM_VENDOR=Acme,FAULTY_DEVICE_NAME=Acme X100"
#define OPENCL_1_2 OTHER_RELEASE ",FAULTY_DEVICE_VERSION=OpenCL 1.2 old"

/* With this part of a target, the file `schedule` says which of the corruptions happen. */
#define SCHEDULED "FAULTY_SCHEDULE=schedule,CLTAPE_SANDBOX_WRITE=schedule"

#define RUSTICL "rusticl.icd,RUSTICL_ENABLE=llvmpipe"

/* Records a command line, which must succeed and leave a trace. */
const struct run *record(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Records a command line, which may fail. */
const struct run *try_record(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Returns standard error without the lines that `record` added. */
const char *programs_errors(const struct run *recording);

/* These run `cltape replay --json`. */
const struct run *replay_with(const char *format, ...) G_GNUC_PRINTF(1, 2);
const struct run *replay_on_pocl(void);

/* Replays on the faulty driver. The variables are parts of a target, as in
 * "FAULTY_CORRUPT=blur,FAULTY_EXTRAS=1". */
const struct run *replay_on_faulty(const char *variables_format, ...) G_GNUC_PRINTF(1, 2);

/* Replays on the faulty driver, with further options for `replay`. */
const struct run *replay_on_faulty_with(const char *variables, const char *options);

/* Records the sample kernel_file with this source. */
void record_kernel(const char *scenario, const char *source, const char *options, int local_size);

/* Returns a member of a report as JSON text. */
const char *listed(json_t *report, const char *path);

/* Checks the verdict and the exit status that goes with it, and returns the report. */
json_t *check_verdict(const char *place, const struct run *replay, const char *verdict);
#define assert_verdict(replay, verdict) check_verdict(HERE, replay, verdict)

/* Goes before `cltape`. PoCL needs a linker. */
#define WITHOUT_CLANG \
    "PATH=\"$PREFIX/bin:$(mkdir -p linker && ln -sf \"$(which ld)\" linker)$PWD/linker\" "

/* These return the output of `cltape info --json` and `cltape errors --json`. */
json_t *trace_info(void);
json_t *trace_errors(void);

/* These run `cltape query`. The first returns all rows, and the others expect a single value. */
json_t *query(const char *sql_format, ...) G_GNUC_PRINTF(1, 2);
long long query_number(const char *sql_format, ...) G_GNUC_PRINTF(1, 2);
const char *query_text(const char *sql_format, ...) G_GNUC_PRINTF(1, 2);

long long count_calls(const char *function);

/* Returns the id of a function's nth call, counted from 1. */
long long call_id(const char *function, int nth);
