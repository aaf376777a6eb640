/* The kernels of undefined.c. Each case is legal if `slip` is 0. If it is 1, the lines that end in a
 * comment have the fault that it names, and no others have any. The cases share kernels because
 * PoCL takes a second to compile one. */
#define GROUP 16
#define PARAMETERS                                                                 \
    int way, int slip, global float *out, global float *in, global float *fresh, \
        local float *scratch

float element(global const float *numbers, int index)
{
    return numbers[index]; /* out_of_bounds_read */
}

kernel void bounds(PARAMETERS)
{
    int i = get_global_id(0), count = get_global_size(0);
    float own[] = {i, 1, 2, 3};
    if (way == 0)
        out[i] = 1.0f / (i + 1 - slip); /* nan_or_infinity */
    if (way == 1)
        out[i + slip] = i; /* out_of_bounds_write */
    if (way == 2)
        out[i] = element(in, i + slip);
    if (way == 3)
        scratch[i % GROUP + slip] = i; /* out_of_bounds_write */
    if (way == 4)
        out[i] = own[i % 4 + slip]; /* out_of_bounds_read */
    if (way == 5 && slip)
        in[i] = 0; /* forbidden_access */
    if (way == 6)
        out[i] = *(global float *)((global char *)in + slip); /* misaligned_access */
    /* An optimiser may load before it tests, and load four lanes for three. */
    if (way == 7)
        out[i] = i + 2 < count ? vload3(0, in + i).z : 0;
    if (way == 8)
        out[i] = in[i];
}

kernel void races(PARAMETERS)
{
    int i = get_global_id(0), own = get_local_id(0);
    if (way == 0)
        scratch[own] = i; /* data_race */
    barrier(slip ? CLK_GLOBAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE);
    if (way == 0)
        out[i] = scratch[GROUP - 1 - own];
    if (way == 1)
        out[slip ? own : i] = i; /* data_race */
    if (way == 2)
        out[0] = 1;
    if (way == 3 && i == 0)
        ((global float4 *)out)->x = 1;
    if (way == 3 && i == 1)
        ((global float4 *)out)->yz = 2;
    if (way == 3 && i == 2) {
        float4 all = *(global float4 *)out;
        out[4] = all.w * all.w;
    }
    if (way == 4)
        atomic_inc((global int *)out);
    if (way == 5) {
        event_t copy = async_work_group_copy(scratch, in, GROUP, 0);
        wait_group_events(1, &copy);
        out[i] = scratch[GROUP - 1 - own];
    }
    if (way == 6 && own >= slip)
        barrier(CLK_LOCAL_MEM_FENCE); /* divergent_barrier */
}

typedef struct {
    char tag;
    short number;
} padded;

kernel void unset(PARAMETERS)
{
    int i = get_global_id(0), own = get_local_id(0), sum, spare;
    local int tile[GROUP];
    padded pair;
    if (own >= slip)
        sum = tile[own] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (way == 0)
        out[i] = sum; /* uninitialised_value */
    if (way == 1)
        out[i] = tile[0]; /* uninitialised_value */
    if (way == 2 && slip)
        out[i] = fresh[i]; /* uninitialised_memory */
    if (way == 3) {
        pair.tag = pair.number = i;
        ((global padded *)out)[i] = pair;
    }
    if (way == 4)
        out[i] = select(spare, i, way);
    if (way == 5 && i >= slip)
        ((global uchar *)out)[i * sizeof(float)] = i;
}

constant sampler_t unclamped = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
constant sampler_t clamped = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

/* If `slip` is 1, `given` is linear. */
kernel void images(int way, int slip, write_only image2d_t out, read_only image2d_t in,
                   sampler_t given)
{
    int i = get_global_id(0);
    uint4 pixel = read_imageui(in, clamped, (int2)(i + 1, -1));
    if (way == 0)
        pixel = read_imageui(in, unclamped, (int2)(i + slip, 0)); /* out_of_bounds_image_read */
    if (way == 1 && slip)
        pixel = read_imageui(in, linear, (float2)(i, 0)); /* linear_sampler */
    if (way == 2)
        pixel = read_imageui(in, given, (float2)(i, 0)); /* linear_sampler */
    if (way == 5)
        return;
    write_imageui(out, (int2)(way == 3 ? i + slip : i, 0), pixel); /* out_of_bounds_write */
}
