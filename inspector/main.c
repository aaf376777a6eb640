#include "inspector/tools.h"

#include <stdio.h>

int main(void)
{
    printf("LLVM %u\n", cltape_llvm_version());
    return 0;
}
