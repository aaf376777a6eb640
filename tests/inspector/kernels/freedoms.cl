// What a kernel's stores depend on. ../ir_test.c explains the lines that begin with "//:".
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define I get_global_id(0)

//: 0 read; 1 written float from 0 rounding; 2 written float from 0 rounding; 3 written float from 0 rounding
kernel void rounds(global float *in, global float *sum, global float *sine, global float *narrowed)
{
    sum[I] = in[I] + 1;
    sine[I] = sin(in[I]);
    narrowed[I] = convert_float((double)in[I]);
}

//: 0 read; 1 written float from 0; 2 written uint from 0
kernel void is_exact(global float *in, global float *reals, global uint *integers)
{
    reals[I] = in[I] < 1 ? fmax(-in[I], floor(fabs(in[0]))) : (float)I;
    integers[I] = clamp(convert_uint_sat_rte(in[I]) * 3, 1U, 9U) + isnan(in[I]);
}

//: 0 read; 1 written float from 0 rounding precision; 2 written float from 0 rounding precision
kernel void is_imprecise(global float *in, global float *a, global float *b)
{
    a[I] = native_exp(in[I]);
    b[I] = fast_length(vload2(I, in));
}

constant sampler_t nearest = CLK_FILTER_NEAREST | CLK_ADDRESS_CLAMP;
constant sampler_t linear = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP;

//: 0 read; 2 written float from 0 rounding; 3 written float from 0 rounding precision; 4 written float from 0 rounding precision; 5 written float from 0 rounding
kernel void samples(read_only image2d_t in, sampler_t given, global float4 *a, global float4 *b,
                    global float4 *c, global float4 *d, float2 at)
{
    a[I] = read_imagef(in, nearest, at);
    b[I] = read_imagef(in, linear, at);
    c[I] = read_imagef(in, given, at);
    d[I] = read_imagef(in, given, (int2)I);
}

//: 0 read; 1 written uint from 0 rounding; 2 written uint from 0 rounding; 3 written uint; 4 written uint from 0 rounding
kernel void branches(global float *in, global uint *inside, global uint *chosen, global uint *after,
                     global uint *unless_returned)
{
    uint choice = 1;
    if (in[I] * 3 > 1) {
        inside[I] = 1;
        choice = 2;
    }
    chosen[I] = choice;
    after[I] = 1;
    if (in[I] * 5 > 1)
        return;
    unless_returned[I] = 1;
}

//: 0 read; 1 written uint from 0 rounding; 2 written uint
kernel void counts_iterations(global float *in, global uint *counts, global uint *after)
{
    uint count = 0;
    for (float x = in[I]; x < 100; x *= x)
        count++;
    counts[I] = count;
    after[I] = 1;
}

//: 0 read; 1 read; 2 written uint copy of 1 from 0 1 rounding; 3 written uint from 0 rounding
kernel void addresses(global float *in, global uint *table, global uint *gathered,
                      global uint *scattered)
{
    int index = in[I] * 3;
    gathered[I] = table[index];
    scattered[index] = 1;
}

//: 0 read; 1 read; 2 written float from 0 rounding; 3 written float copy from 1
kernel void keeps_variables_apart(global float *a, global float *b, global float *rounded,
                                  global float *copied)
{
    float first[4], second[4];
    for (int i = 0; i < 4; i++) {
        first[i] = a[i] * 3;
        second[i] = b[i];
    }
    rounded[I] = first[I & 3];
    copied[I] = second[I & 3];
}

//: 0 read written uint from 0; 1 written uint from 0 order
kernel void appends(global uint *count, global uint *items)
{
    items[atomic_inc(count)] = I;
}

//: 0 read; 1 read written uint from 0 1; 2 read written uint from 0 2
kernel void commutes(global uint *in, global uint *histogram, global atomic_uint *extremes)
{
    atomic_add(histogram + in[I], 2);
    atomic_dec(histogram);
    atomic_fetch_min(extremes, in[I]);
    atomic_fetch_max(extremes + 1, in[I]);
}

//: 0 read written uint from 0 order; 1 read written uint from 1 order; 2 read written uint from 2 order; 3 read written uint from 3
kernel void does_not_commute(global uint *mixed, global uint *last, global atomic_uint *first,
                             global uint *flag)
{
    atomic_add(mixed, I);
    atomic_max(mixed, I);
    atomic_xchg(last, I);
    uint expected = 0;
    atomic_compare_exchange_strong(first, &expected, I);
    atomic_xchg(flag, 1);
}

//: 0 read written uint from 0; 1 written uint copy from 0 order; 2 written uint copy from 0
kernel void peeks(global uint *counters, global uint *changing, global uint *still)
{
    atomic_inc(counters);
    changing[I] = counters[0];
    still[I] = counters[1];
}

#define COUNT_LOCALLY(wait)                                                                        \
    local uint counts[64];                                                                         \
    counts[get_local_id(0)] = 0;                                                                   \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    for (size_t i = I; i < 4096; i += get_global_size(0))                                          \
        atomic_inc(counts + in[i]);                                                                \
    wait;                                                                                          \
    atomic_add(histogram + get_local_id(0), counts[get_local_id(0)])

#define FIXED_GROUP __attribute__((reqd_work_group_size(64, 1, 1)))

//: 0 read; 1 read written uint from 0 1
kernel FIXED_GROUP void counts_locally(global uchar *in, global uint *histogram)
{
    COUNT_LOCALLY(barrier(CLK_LOCAL_MEM_FENCE));
}

//: 0 read; 1 read written uint from 0 1 order
kernel FIXED_GROUP void forgets_the_barrier(global uchar *in, global uint *histogram)
{
    COUNT_LOCALLY(mem_fence(CLK_LOCAL_MEM_FENCE));
}

//: 0 written uint group_size; 1 written uint group_size; 2 written uint group_size; 3 written float rounding order group_size; 4 written uint
kernel void asks_about_groups(global uint *a, global uint *b, global uint *c, global float *d,
                              global uint *e)
{
    a[I] = get_local_size(0);
    b[get_group_id(0)] = 1;
    c[I] = work_group_reduce_add((uint)I);
    d[I] = work_group_reduce_add((float)I);
    e[I] = get_global_size(0);
}

__attribute__((overloadable)) void intel_sub_group_block_write(global uint *to, uint value);

//: 0 written uint sub_group_size; 1 written float sub_group_size
kernel FIXED_GROUP void asks_about_sub_groups(global uint *a, global uint *b, float x)
{
    a[I] = get_sub_group_local_id();
    intel_sub_group_block_write(b, as_uint(x));
}

//: 0 written uint
kernel FIXED_GROUP __attribute__((intel_reqd_sub_group_size(8))) void fixes_sub_groups(global uint *a)
{
    a[I] = get_sub_group_local_id() + get_local_id(0);
}

//: 0 read; 1 written uint from 0; 2 written uint
kernel void switches(global uint *in, global uint *inside, global uint *after)
{
    switch (in[I]) {
    case 1:
        inside[0] = 1;
        break;
    case 2:
        inside[1] = 2;
        break;
    case 5:
        break;
    default:
        __builtin_unreachable();
    }
    after[I] = 1;
}

constant int limits[] = {1, 3, 7, 15, 255};

//: 0 read written int from 0
kernel void tells_a_distance(global int *x)
{
    constant int *at = limits;
    while (*at < x[I])
        at++;
    x[I] = at - limits;
}

//: 0 written ulong address; 1 written ulong
kernel void tells_an_address(global ulong *address, global ulong *contents)
{
    ulong a[2] = {1, 2}, b[2] = {3, 4}, *both[] = {a, b};
    address[I] = (uintptr_t)a + 1;
    contents[I] = both[I & 1][I & 1];
}
