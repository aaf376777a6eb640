/* A replay frees nothing, since its worker is about to end. So inputs are run in a child process,
 * which is replaced after a batch of them and hands its coverage back. */
#pragma once

/* Has the child call `run(path)`, and aborts if that kills it. */
void batch_run(void (*run)(const char *path), const char *path);
