#include "inspector/tools.h"

#include <llvm/Config/llvm-config.h>

unsigned cltape_llvm_version(void)
{
    return LLVM_VERSION_MAJOR;
}
