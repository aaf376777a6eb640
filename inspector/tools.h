/* The programs that the inspector runs. */
#pragma once

/* Returns the major version of the LLVM that reads their output. */
unsigned cltape_llvm_version(void);
