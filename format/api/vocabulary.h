/* The words in which the API table is written. Only files that expand the table include this.
 *
 * A result is    (C type, kind, detail).
 * A parameter is (C type, name, kind, detail, width, length parameter, fixed length).
 * `detail` is an object type for handles, and a group of constants for numbers. */
#pragma once

#include "format/api/api.h"

// NOLINTBEGIN(bugprone-macro-parentheses): these take types
// clang-format off
#define TYPE_PLATFORM cl_platform_id
#define TYPE_DEVICE cl_device_id
#define TYPE_CONTEXT cl_context
#define TYPE_QUEUE cl_command_queue
#define TYPE_MEM cl_mem
#define TYPE_SAMPLER cl_sampler
#define TYPE_PROGRAM cl_program
#define TYPE_KERNEL cl_kernel
#define TYPE_EVENT cl_event
#define TYPE_COMMAND_BUFFER cl_command_buffer_khr
#define TYPE_MUTABLE_COMMAND cl_mutable_command_khr
#define TYPE_SEMAPHORE cl_semaphore_khr

#define STATUS                    (cl_int, STATUS, 0)
#define NOTHING                   (void, NOTHING, 0)
#define NEW(object)               (TYPE_##object, HANDLE, CLTAPE_##object)
#define POINTER                   (void *, ADDRESS, 0)
#define ENTRY_POINT               (void *, OPAQUE, 0)

#define SIMPLE(type, name, kind)  (type, name, kind, 0, 0, none, 0)
#define NUMBER(type, name)        (type, name, NUMBER, 0, sizeof(type), none, 0)
#define SIGNED(name, group)       (cl_int, name, SIGNED, CLTAPE_GROUP_##group, 4, none, 0)
#define NAMED(type, name, group)  (type, name, NUMBER, CLTAPE_GROUP_##group, sizeof(type), none, 0)
#define UINT(name)                NUMBER(cl_uint, name)
#define SIZE(name)                NUMBER(size_t, name)
#define BOOLEAN(name)             NAMED(cl_bool, name, BOOL)
#define CONSTANT(name)            NAMED(cl_uint, name, CONSTANT)
#define FLAGS(name, group)        NAMED(cl_bitfield, name, group)
#define HANDLE(object, name)      (TYPE_##object, name, HANDLE, CLTAPE_##object, 0, none, 0)
#define HANDLES(object, name, n)  (const TYPE_##object *, name, HANDLES, CLTAPE_##object, 0, n, 0)
#define NUMBERS(type, name, n)    (const type *, name, NUMBERS, 0, sizeof(type), n, 0)
#define TRIPLE(name)              (const size_t *, name, NUMBERS, 0, sizeof(size_t), none, 3)
#define BYTES(name, n)            (const void *, name, BYTES, 0, 0, n, 0)
#define TEXT(name)                SIMPLE(const char *, name, TEXT)
#define ADDRESS(type, name)       SIMPLE(type, name, ADDRESS)
#define OPAQUE(type, name)        SIMPLE(type, name, OPAQUE)
#define PROPERTIES(type, name)    (const type *, name, PROPERTIES, 0, sizeof(type), none, 0)
#define PARTITION(type)           (const type *, properties, PARTITION, 0, sizeof(type), none, 0)
#define NOTIFY(type, name)        SIMPLE(type, name, CALLBACK), OPAQUE(void *, user_data)
#define OUT_NUMBER(type, name)    (type *, name, OUT_NUMBER, 0, sizeof(type), none, 0)
#define OUT_NUMBERS(type, name, n) (type *, name, OUT_NUMBERS, 0, sizeof(type), n, 0)
#define OUT_COUNT(type, name)     (type *, name, OUT_COUNT, 0, sizeof(type), none, 0)
#define OUT_HANDLE(object, name)  (TYPE_##object *, name, OUT_HANDLE, CLTAPE_##object, 0, none, 0)
#define OUT_HANDLES(object, name, n, found) \
    UINT(n), (TYPE_##object *, name, OUT_HANDLES, CLTAPE_##object, 0, n, 0), OUT_COUNT(cl_uint, found)
#define OUT_INFO(name, size, found) \
    SIZE(size), (void *, name, OUT_INFO, 0, 1, size, 0), OUT_COUNT(size_t, found)

/* Parameters that many functions share. */
#define ERRCODE       SIMPLE(cl_int *, errcode_ret, ERRCODE)
#define CONTEXT       HANDLE(CONTEXT, context)
#define DEVICE        HANDLE(DEVICE, device)
#define QUEUE         HANDLE(QUEUE, command_queue)
#define PROGRAM       HANDLE(PROGRAM, program)
#define KERNEL        HANDLE(KERNEL, kernel)
#define MEM(name)     HANDLE(MEM, name)
#define MEM_FLAGS     FLAGS(flags, MEM_FLAGS)
#define HOST_PTR      ADDRESS(void *, host_ptr)
#define DEVICE_LIST   UINT(num_devices), HANDLES(DEVICE, device_list, num_devices)
#define DEVICES_FOUND OUT_HANDLES(DEVICE, devices, num_entries, num_devices)
#define ANSWER        OUT_INFO(param_value, param_value_size, param_value_size_ret)
#define INFO          CONSTANT(param_name), ANSWER
#define PATTERN       BYTES(pattern, pattern_size), SIZE(pattern_size)
#define FILL_COLOR    (const void *, fill_color, BYTES, 0, 0, none, 16)
#define IMAGE_FORMAT  (const cl_image_format *, image_format, NUMBERS, CLTAPE_GROUP_CONSTANT, 4, none, 2)
#define IMAGE_DESC    SIMPLE(const cl_image_desc *, image_desc, IMAGE_DESC)
#define MEM_LIST(n)   UINT(n), HANDLES(MEM, mem_objects, n)
#define WAIT_LIST     UINT(num_events_in_wait_list), \
                      HANDLES(EVENT, event_wait_list, num_events_in_wait_list), OUT_HANDLE(EVENT, event)
#define GLOBAL_RANGE  UINT(work_dim), NUMBERS(size_t, global_work_offset, work_dim), \
                      NUMBERS(size_t, global_work_size, work_dim)
#define ND_RANGE      GLOBAL_RANGE, NUMBERS(size_t, local_work_size, work_dim)
#define HOST_RECT     TRIPLE(buffer_origin), TRIPLE(host_origin), TRIPLE(region), \
                      SIZE(buffer_row_pitch), SIZE(buffer_slice_pitch), \
                      SIZE(host_row_pitch), SIZE(host_slice_pitch)
#define SUB_GROUP_INFO CONSTANT(param_name), SIZE(input_value_size), \
                      BYTES(input_value, input_value_size), ANSWER

/* What a command does, whether it is enqueued or goes into a command buffer. */
#define COPY_BUFFER   MEM(src_buffer), MEM(dst_buffer), SIZE(src_offset), SIZE(dst_offset), SIZE(size)
#define COPY_RECT     MEM(src_buffer), MEM(dst_buffer), TRIPLE(src_origin), TRIPLE(dst_origin), \
                      TRIPLE(region), SIZE(src_row_pitch), SIZE(src_slice_pitch), \
                      SIZE(dst_row_pitch), SIZE(dst_slice_pitch)
#define COPY_IMAGE    MEM(src_image), MEM(dst_image), TRIPLE(src_origin), TRIPLE(dst_origin), TRIPLE(region)
#define IMAGE_TO_BUFFER MEM(src_image), MEM(dst_buffer), TRIPLE(src_origin), TRIPLE(region), SIZE(dst_offset)
#define BUFFER_TO_IMAGE MEM(src_buffer), MEM(dst_image), SIZE(src_offset), TRIPLE(dst_origin), TRIPLE(region)
#define FILL_BUFFER   MEM(buffer), PATTERN, SIZE(offset), SIZE(size)
#define FILL_IMAGE    MEM(image), FILL_COLOR, TRIPLE(origin), TRIPLE(region)
#define COPY_POINTERS ADDRESS(void *, dst_ptr), ADDRESS(const void *, src_ptr), SIZE(size)
// clang-format on

/* The remaining macros turn an entry's `operation, parameters...` into C. */

#define CLTAPE_UNWRAP(...) __VA_ARGS__
#define CLTAPE_APPLY(macro, ...) macro(__VA_ARGS__)
#define CLTAPE_PASTE(a, b) CLTAPE_PASTE_NOW(a, b)
#define CLTAPE_PASTE_NOW(a, b) a##b
#define CLTAPE_FIRST(first, ...) first
#define CLTAPE_SECOND(first, second, ...) second
#define CLTAPE_PICK(z, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, picked, ...) picked
#define CLTAPE_ARITY(...) \
    CLTAPE_PICK(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)

/* Expands to `macro(index, the parameter's fields...)` for each parameter, with commas between
 * them, or to `macro_NONE` if there is no parameter. */
#define CLTAPE_EACH(macro, ...) \
    CLTAPE_PASTE(CLTAPE_EACH_, CLTAPE_ARITY(__VA_ARGS__))(macro, 0, __VA_ARGS__, ~)
#define CLTAPE_ONE(m, i, p) CLTAPE_APPLY(m, i, CLTAPE_UNWRAP p)
#define CLTAPE_EACH_0(m, i, ...) m##_NONE
#define CLTAPE_EACH_1(m, i, done, p, ...) CLTAPE_ONE(m, i, p)
#define CLTAPE_EACH_2(m, i, done, p, ...) \
    CLTAPE_ONE(m, i, p), CLTAPE_EACH_1(m, (i) + 1, p, __VA_ARGS__)
#define CLTAPE_EACH_3(m, i, done, p, ...) \
    CLTAPE_ONE(m, i, p), CLTAPE_EACH_2(m, (i) + 1, p, __VA_ARGS__)
#define CLTAPE_EACH_4(m, i, done, p, ...) \
    CLTAPE_ONE(m, i, p), CLTAPE_EACH_3(m, (i) + 1, p, __VA_ARGS__)
#define CLTAPE_EACH_5(m, i, done, p, ...) \
    CLTAPE_ONE(m, i, p), CLTAPE_EACH_4(m, (i) + 1, p, __VA_ARGS__)
#define CLTAPE_EACH_6(m, i, done, p, ...) \
    CLTAPE_ONE(m, i, p), CLTAPE_EACH_5(m, (i) + 1, p, __VA_ARGS__)
#define CLTAPE_EACH_7(m, i, done, p, ...) \
    CLTAPE_ONE(m, i, p), CLTAPE_EACH_6(m, (i) + 1, p, __VA_ARGS__)
#define CLTAPE_EACH_8(m, i, done, p, ...) \
    CLTAPE_ONE(m, i, p), CLTAPE_EACH_7(m, (i) + 1, p, __VA_ARGS__)
#define CLTAPE_EACH_9(m, i, done, p, ...) \
    CLTAPE_ONE(m, i, p), CLTAPE_EACH_8(m, (i) + 1, p, __VA_ARGS__)
#define CLTAPE_EACH_10(m, i, done, p, ...) \
    CLTAPE_ONE(m, i, p), CLTAPE_EACH_9(m, (i) + 1, p, __VA_ARGS__)
#define CLTAPE_EACH_11(m, i, done, p, ...) \
    CLTAPE_ONE(m, i, p), CLTAPE_EACH_10(m, (i) + 1, p, __VA_ARGS__)
#define CLTAPE_EACH_12(m, i, done, p, ...) \
    CLTAPE_ONE(m, i, p), CLTAPE_EACH_11(m, (i) + 1, p, __VA_ARGS__)
#define CLTAPE_EACH_13(m, i, done, p, ...) \
    CLTAPE_ONE(m, i, p), CLTAPE_EACH_12(m, (i) + 1, p, __VA_ARGS__)
#define CLTAPE_EACH_14(m, i, done, p, ...) \
    CLTAPE_ONE(m, i, p), CLTAPE_EACH_13(m, (i) + 1, p, __VA_ARGS__)
#define CLTAPE_EACH_15(m, i, done, p, ...) \
    CLTAPE_ONE(m, i, p), CLTAPE_EACH_14(m, (i) + 1, p, __VA_ARGS__)
#define CLTAPE_EACH_16(m, i, done, p, ...) \
    CLTAPE_ONE(m, i, p), CLTAPE_EACH_15(m, (i) + 1, p, __VA_ARGS__)

#define CLTAPE_DECLARE(index, type, name, ...) type name
#define CLTAPE_DECLARE_NONE void
#define CLTAPE_TO_WORD(index, type, name, ...) (uint64_t)(name)
#define CLTAPE_TO_WORD_NONE 0
#define CLTAPE_FROM_WORD(index, type, ...) (type) words[index]
#define CLTAPE_FROM_WORD_NONE

#define CLTAPE_RESULT_TYPE(result) CLTAPE_FIRST result
#define CLTAPE_BY_RESULT(prefix, result) CLTAPE_PASTE(prefix, CLTAPE_SECOND result)
#define CLTAPE_POINTER_TYPE(result, ...) \
    CLTAPE_RESULT_TYPE(result)(CL_API_CALL *)(CLTAPE_EACH(CLTAPE_DECLARE, __VA_ARGS__))
#define CLTAPE_PROTOTYPE(symbol, result, ...) \
    CLTAPE_RESULT_TYPE(result) CL_API_CALL symbol(CLTAPE_EACH(CLTAPE_DECLARE, __VA_ARGS__))

#define CLTAPE_RETURN_NOTHING(type, word) (void)(word)
#define CLTAPE_RETURN_STATUS(type, word) return (type)(word)
#define CLTAPE_RETURN_HANDLE CLTAPE_RETURN_STATUS
#define CLTAPE_RETURN_ADDRESS CLTAPE_RETURN_STATUS
#define CLTAPE_RETURN_OPAQUE CLTAPE_RETURN_STATUS

/* Defines `symbol` with an entry's C signature. Its body is `expression`, which sees the arguments
 * as `words` and gives the result as a word. */
#define CLTAPE_DEFINE_WRAPPER(symbol, expression, result, ...)                          \
    CLTAPE_PROTOTYPE(symbol, result, __VA_ARGS__)                                       \
    {                                                                                   \
        uint64_t words[] = {CLTAPE_EACH(CLTAPE_TO_WORD, __VA_ARGS__)};                  \
        uint64_t returned = (expression);                                               \
        CLTAPE_BY_RESULT(CLTAPE_RETURN_, result)(CLTAPE_RESULT_TYPE(result), returned); \
    }
// NOLINTEND(bugprone-macro-parentheses)
