// Which types a kernel stores. ../ir_test.c explains the lines that begin with "//:".
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define I ((int)get_global_id(0))

//: 0 written char; 1 written ushort; 2 written int; 3 written ulong; 4 written double
kernel void declared(global char *a, global ushort2 *b, global int *c, global ulong *d,
                     global double *e)
{
    a[I] = I, b[I] = I, c[I] = I, d[I] = I, e[I] = I;
}

//: 0 written float; 1 written float; 2 written short; 3 written uchar; 4 written char
kernel void behind_bytes(global uchar *a, global uchar *b, global uchar *c, global uchar *d,
                         global uchar *e, int step, float x)
{
    *(global float *)(a + mad24(I, step, 4)) = x;
    vstore3((float3)x, 0, (global float *)(b + mad24(I, step, I * 12)));
    *(global short *)(c + I * step) = convert_short_sat(x);
    *(global uint *)(d + I * step) = as_uint(convert_uchar4_sat_rte((float4)x));
    e[I] = convert_char_sat(x);
}

//: 0 written 3*float 4*padding; 1 written 3*float 4*padding; 2 read written float from 2
kernel void three_lanes(global float3 *a, global uchar *b, global float4 *c, int step, float x)
{
    a[I] = x;
    *(global float3 *)(b + I * step) = x;
    c[I].xyz = x;
}

//: 0 written half rounding; 1 written float from 2; 2 read
kernel void halves(global half *a, global float *b, global half *c, float x)
{
    vstore_half4((float4)x, I, a);
    b[I] = vload_half(I, c);
}

typedef struct {
    uchar tag;
    float weights[2];
    ushort count;
} record;

//: 0 written uchar 3*padding 2*float ushort 2*padding; 1 written uchar 3*padding 2*float ushort 2*padding
kernel void members(global record *all, global record *some, float x, int which)
{
    all[I] = (record){I, {x, x}, I};
    some[I].weights[which] = x;
}

//: 0 read; 1 written uchar 3*padding 2*float ushort 2*padding copy from 0
kernel void copies_a_structure(global record *in, global record *out)
{
    out[I] = in[I];
}

//: 0 written 3*float uint; 1 written 3*float uint
kernel void integer_in_a_lane(global float4 *a, global float *b, float x)
{
    a[I] = (float4)(x, 1, 2, as_float(I * 13 + 5));
    vstore3((float3)x, 0, b + 4 * I);
    b[4 * I + 3] = as_float(I);
}

//: 0 read; 1 written float uint from 0 group_size
kernel void integer_through_local_memory(global float *in, global float2 *out, local float2 *tile)
{
    tile[get_local_id(0)] = (float2)(in[I], as_float(I));
    barrier(CLK_LOCAL_MEM_FENCE);
    out[I] = tile[0];
}

typedef union {
    uint bits;
    float value;
} word;

//: 0 written float; 1 written float; 2 written float; 3 written float; 4 written float; 5 written double
kernel void real_as_integer(global uint *a, global word *b, global ulong *c, global ulong *d,
                            global uint *e, global uint2 *f, float x, double y)
{
    a[I] = I ? as_uint(x) : 0;
    word both = {.value = x};
    b[I].bits = both.bits;
    c[I] = as_ulong((float2)x);
    d[I] = (ulong)as_uint(x) << 32 | as_uint(-x);
    e[I] = as_uint(x) ^ 0x80000000;
    f[I] = as_uint2(y);
}

//: 0 written uint; 1 written uint; 2 written ushort; 3 written int; 4 written ulong
kernel void integer_from_real(global uint *a, global uint *b, global ushort *c, global uchar *d,
                              global ulong *e, float x)
{
    a[I] = as_uint(x) >> 23;
    b[I] = as_uint(x) ^ I;
    c[I] = as_uint(x) >> 16;
    ((global int *)d)[I] = x;
    e[I] = (uint)I;
}

//: 0 read written float from 0 rounding order
kernel void sums_by_exchange(global uint *sum, float x)
{
    uint old;
    do
        old = atomic_add(sum, 0);
    while (atomic_cmpxchg(sum, old, as_uint(as_float(old) + x)) != old);
}

//: 0 read written long from 0 rounding; 1 read written float from 1; 2 read written uint from 2
kernel void atomics(global ulong *forces, global int *greatest, global uint *checksum, float x)
{
    atom_add(forces + I, (ulong)(long)(x * 0x100000000));
    atomic_max(greatest, as_int(x));
    atomic_add(checksum, as_uint(x));
}

//: 0 written float uint double; 1 written uint; 2 written byte
kernel void several_types(global uchar *apart, global uchar *same_width, global uchar *other_widths,
                          int i, int j, float x, double y)
{
    ((global float *)apart)[0] = x;
    ((global uint *)apart)[1] = i;
    ((global double *)apart)[1] = y;
    ((global float *)same_width)[i] = x;
    ((global uint *)same_width)[j] = i;
    ((global float *)other_widths)[i] = x;
    ((global double *)other_widths)[j] = y;
}

//: 0 written float; 1 written uint
kernel void zeros_fit_any_type(global uchar *zeroed, global uchar *flagged, int i, int j, float x)
{
    ((global float *)zeroed)[i] = x;
    zeroed[j] = 0;
    ((global float *)flagged)[i] = x;
    ((global uint *)flagged)[j] = 1;
}

//: 0 written float uint
kernel void walks(global float *out, int count, float x)
{
    for (int i = 0; i < count; i++) {
        *out++ = x;
        *out++ = as_float(i);
    }
}

//: 0 read; 1 written float copy from 0; 2 written float copy from 0; 3 written float from 0; 4 written double from 0
kernel void copies(global float2 *in, global float2 *swapped, global float *chosen,
                   global float *negated, global double *widened)
{
    float kept[2] = {in[I].x, 7};
    swapped[I] = in[I].yx;
    chosen[I] = kept[I & 1];
    negated[I] = -in[I].x;
    widened[I] = in[I].x;
}

//: 0 written float; 1 written padding
kernel void undefined(global float *beyond_a_row, global float *never_set)
{
    float rows[2][2], unset;
    for (int i = 0; i < 4; i++)
        rows[0][i] = 1;
    beyond_a_row[I] = rows[1][1];
    never_set[I] = unset;
}
