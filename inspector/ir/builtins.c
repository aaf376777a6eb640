#include "inspector/ir/builtins.h"

#include "model/programs/facts.h"

enum {
    ROUNDING = CLTAPE_FREE_ROUNDING,
    PRECISION = CLTAPE_FREE_ROUNDING | CLTAPE_FREE_PRECISION,
    ORDER = CLTAPE_FREE_ORDER,
    GROUP = CLTAPE_FREE_GROUP_SIZE,
    SUB_GROUP = CLTAPE_FREE_GROUP_SIZE | CLTAPE_FREE_SUB_GROUP_SIZE
};

/* The first row that matches counts. */
static const struct cltape_ir_builtin builtins[] = {
    {"barrier work_group_barrier __spirv_ControlBarrier", CLTAPE_IR_BARRIER, 0, 0, 0},
    {"*_fence sub_group_barrier __spirv_MemoryBarrier wait_group_events prefetch printf __to_* "
     "get_image_* llvm.lifetime.* llvm.dbg.* llvm.*annotation* llvm.experimental.noalias.* "
     "llvm.invariant.* llvm.stack* llvm.prefetch*",
     CLTAPE_IR_PURE, 0, 0, 0},

    /* OpenCL leaves no choice in the results of these. */
    {"fabs fmin fmax min max minmag maxmag clamp floor ceil trunc rint round copysign sign step "
     "nextafter is* signbit bitselect shuffle shuffle2 llvm.fabs.* llvm.copysign.* llvm.minnum.* "
     "llvm.maxnum.* llvm.floor.* llvm.ceil.* llvm.trunc.* llvm.rint.* llvm.round.* llvm.is.*",
     CLTAPE_IR_PURE, 0, 0, 0},
    {"select", CLTAPE_IR_SELECT, 3, 0, 0},
    {"convert_*", CLTAPE_IR_CONVERT, 1, 0, 0},
    {"native_* half_* fast_*", CLTAPE_IR_PURE, 0, PRECISION, 0},
    {"sincos fract modf", CLTAPE_IR_SECOND_REAL, 2, ROUNDING, 0},
    {"frexp remquo lgamma_r", CLTAPE_IR_SECOND_INT, 2, ROUNDING, 0},

    {"vload*", CLTAPE_IR_VLOAD, 2, 0, 0},
    {"vstore*_half*", CLTAPE_IR_VSTORE, 3, ROUNDING, 0},
    {"vstore*", CLTAPE_IR_VSTORE, 3, 0, 0},
    {"llvm.memcpy.* llvm.memmove.*", CLTAPE_IR_MEMCPY, 3, 0, 0},
    {"llvm.memset.*", CLTAPE_IR_MEMSET, 3, 0, 0},
    {"async_work_group_copy async_work_group_strided_copy", CLTAPE_IR_ASYNC_COPY, 4, 0, 0},
    {"intel_sub_group_block_read*", CLTAPE_IR_BLOCK_READ, 1, SUB_GROUP, 0},
    {"intel_sub_group_block_write*", CLTAPE_IR_BLOCK_WRITE, 2, SUB_GROUP, 0},

    {"__translate_sampler_initializer", CLTAPE_IR_SAMPLER, 1, 0, 0},
    {"read_image*", CLTAPE_IR_READ_IMAGE, 2, 0, ROUNDING},
    {"write_image*", CLTAPE_IR_WRITE_IMAGE, 3, 0, ROUNDING},

    {"__read_pipe_*", CLTAPE_IR_READ_PIPE, 4, ORDER, 0},
    {"__write_pipe_*", CLTAPE_IR_WRITE_PIPE, 4, ORDER, 0},
    {"__*_pipe __get_pipe_num_packets*", CLTAPE_IR_USE_PIPE, 1, ORDER, 0},
    {"__get_pipe_max_packets*", CLTAPE_IR_PURE, 0, 0, 0},

    {"atomic_init", CLTAPE_IR_ATOMIC_INIT, 2, 0, 0},
    {"atomic_load*", CLTAPE_IR_ATOMIC_LOAD, 1, 0, 0},
    {"atom*_add* atom*_sub* atom*_inc atom*_dec __spirv_AtomicFAddEXT", CLTAPE_IR_ATOMIC_ADD, 1, 0,
     ROUNDING | ORDER},
    {"atom*_and*", CLTAPE_IR_ATOMIC_AND, 2, 0, 0},
    {"atom*_or*", CLTAPE_IR_ATOMIC_OR, 2, 0, 0},
    {"atom*_xor*", CLTAPE_IR_ATOMIC_XOR, 2, 0, 0},
    {"atom*_min*", CLTAPE_IR_ATOMIC_MIN, 2, 0, 0},
    {"atom*_max*", CLTAPE_IR_ATOMIC_MAX, 2, 0, 0},
    {"atomic_store* atomic_flag_clear*", CLTAPE_IR_ATOMIC_STORE, 1, 0, 0},
    {"atom*_xchg atomic_exchange* atomic_flag_test_and_set*", CLTAPE_IR_ATOMIC_XCHG, 1, 0, 0},
    {"atom*_cmpxchg atomic_compare_exchange_*", CLTAPE_IR_ATOMIC_CMPXCHG, 3, ORDER, 0},
    {"clock_read_* __spirv_ReadClock* llvm.readcyclecounter", CLTAPE_IR_PURE, 0, ORDER, 0},

    /* A device chooses the order in which a group sums its numbers. */
    {"work_group_*_add work_group_*_mul", CLTAPE_IR_PURE, 0, GROUP, ROUNDING | ORDER},
    {"*sub_group_*_add *sub_group_*_mul __spirv_Group*FAdd* __spirv_Group*FMul*", CLTAPE_IR_PURE, 0,
     SUB_GROUP, ROUNDING | ORDER},
    {"*sub_group* __spirv_Group* __spirv_SubgroupShuffle* __spirv_BuiltIn*Subgroup*",
     CLTAPE_IR_PURE, 0, SUB_GROUP, 0},
    {"get_local_* get_enqueued_local_size get_group_id get_num_groups work_group_* "
     "__spirv_BuiltIn*Workgroup* __spirv_BuiltInLocal*",
     CLTAPE_IR_PURE, 0, GROUP, 0},
};

static const struct cltape_ir_builtin arithmetic = {"", CLTAPE_IR_PURE, 0, 0, ROUNDING};
static const struct cltape_ir_builtin unknown = {"", CLTAPE_IR_UNKNOWN, 0, PRECISION | ORDER, 0};

char *cltape_ir_demangle(const char *symbol)
{
    if (!g_str_has_prefix(symbol, "_Z"))
        return g_strdup(symbol);
    char *name;
    guint64 length = g_ascii_strtoull(symbol + strlen("_Z"), &name, 10);
    return g_strndup(name, MIN(length, strlen(name)));
}

static bool matches(const char *patterns, const char *name)
{
    g_auto(GStrv) list = g_strsplit(patterns, " ", -1);
    for (char **pattern = list; *pattern; pattern++)
        if (g_pattern_match_simple(*pattern, name))
            return true;
    return false;
}

static bool takes_only_numbers(LLVMValueRef call)
{
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        if (!cltape_ir_is_number(LLVMTypeOf(LLVMGetOperand(call, i))))
            return false;
    return true;
}

/* The wide patterns for groups also match vendors' functions that move blocks of memory. */
static bool fits(const struct cltape_ir_builtin *builtin, LLVMValueRef call)
{
    if (builtin->role == CLTAPE_IR_PURE && builtin->freedoms)
        return takes_only_numbers(call);
    return LLVMCountParams(cltape_ir_callee(call)) >= builtin->least_arguments;
}

const struct cltape_ir_builtin *cltape_ir_find_builtin(LLVMValueRef call)
{
    LLVMValueRef callee = cltape_ir_callee(call);
    if (!callee)
        return &unknown;
    const char *symbol = cltape_ir_name(callee);
    g_autofree char *name = cltape_ir_demangle(symbol);
    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++)
        if (matches(builtins[i].patterns, name))
            return fits(&builtins[i], call) ? &builtins[i] : &unknown;

    /* Built-ins are overloaded, and so their names are mangled. */
    return matches("_Z* llvm.*", symbol) && takes_only_numbers(call) ? &arithmetic : &unknown;
}
