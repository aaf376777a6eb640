// Which memory a kernel reads and writes. ../ir_test.c explains the lines that begin with "//:".
#define I get_global_id(0)

//: 0 read; 2 written uint copy from 0
kernel void leaves_one_alone(global uint *in, global uint *unused, global uint *out, int n)
{
    out[I] = in[I + n];
}

//: 0 read; 1 written uint copy from 0; 2 written uint copy from 0
kernel void chooses_a_pointer(global uint *in, global uint *a, global uint *b, global uint *c)
{
    global uint *out = I & 1 ? a : b;
    for (uint i = 0; i < 4 && out != c; i++)
        *out++ = in[i];
}

__attribute__((noinline)) void put(global uint *out, global uint *in)
{
    out[I] = in[I];
}

//: 0 read; 1 written uint copy from 0; 2 read; 3 written uint copy from 2
kernel void calls_twice(global uint *a, global uint *b, global uint *c, global uint *d)
{
    put(b, a);
    put(d, c);
}

//: 0 read; 1 written uint copy from 0
kernel void calls_a_kernel(global uint *in, global uint *out)
{
    leaves_one_alone(in, in, out, 1);
}

//: 0 written uint
kernel void computes_an_address(global uint *out, global uint *unused, int offset)
{
    *(global uint *)(((uintptr_t)out + offset + 63) & ~63UL) = 1;
}

//: 0 read; 1 written uint copy from 0; 2 written uint copy from 0
kernel void keeps_pointers_in_an_array(global uint *in, global uint *a, global uint *b)
{
    struct {
        global uint *targets[2];
    } both = {{a, b}};
    both.targets[I & 1][I] = in[I];
}

//: 0 read; 1 written float copy from 0
kernel void moves_vectors(constant float *in, global float *out)
{
    vstore4(vload4(I, in), I, out);
}

//: 0 read; 1 written float from 0 rounding; 2 written int from 0 rounding
kernel void has_second_results(global float *in, global float *cosines, global int *exponents)
{
    sincos(in[I], cosines + I);
    frexp(in[I], exponents + I);
}

//: 0 read; 1 written float from 0 rounding group_size
kernel void copies_asynchronously(global float4 *in, global float4 *out, local float4 *tile)
{
    event_t event = async_work_group_copy(tile, in, 16, 0);
    wait_group_events(1, &event);
    tile[I] *= 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    event = async_work_group_copy(out, tile, 16, 0);
    wait_group_events(1, &event);
}

//: 0 read; 2 written byte from 0
kernel void uses_images(read_only image2d_t in, read_only image2d_t measured,
                        write_only image2d_t out)
{
    write_imageui(out, (int2)(I, 0), read_imageui(in, (int2)(get_image_width(measured), 0)));
}

//: 0 read; 1 read written byte from 0 1 order
kernel void fills_a_pipe(global uint *in, write_only pipe uint out)
{
    write_pipe(out, in + I);
}

//: 0 read written byte from 0 order; 1 written uint from 0 order
kernel void drains_a_pipe(read_only pipe uint in, global uint *out)
{
    uint packet;
    read_pipe(in, &packet);
    out[I] = packet;
}

void elsewhere(global uint **pointers);

//: 0 read written byte from 0 63 rounding precision order; 1 written uint; indirect read written byte from 0 63 rounding precision order
kernel void calls_the_unknown(global uint *escapes, global uint *stays)
{
    elsewhere(&escapes);
    stays[I] = 1;
}

__attribute__((overloadable)) void vendor_sub_group_store(global uint *to, uint value);

//: 0 read written byte from 0 63 rounding precision order; indirect read written byte from 0 63 rounding precision order
kernel void calls_an_extension(global uint *out)
{
    vendor_sub_group_store(out, 1);
}

typedef struct node {
    global struct node *next;
    float value;
} node;

//: 0 read; 1 written float copy of 63 from 0 63; indirect read
kernel void reads_a_list(global node *nodes, global float *out)
{
    out[I] = nodes[I].next->value;
}

//: 0 read; indirect written uint from 0
kernel void writes_through_a_loaded_pointer(global ulong *addresses)
{
    *(global uint *)addresses[I] = 1;
}

typedef struct {
    ulong address;
} arguments;

//: indirect written uint
kernel void writes_through_an_argument(arguments given)
{
    ((global uint *)given.address)[I] = 1;
}

global uint calls;
constant uint table[] = {1, 2, 3, 4};

//: indirect read written uint from 63
kernel void changes_a_variable(void)
{
    calls++;
}

//: 0 written uint
kernel void reads_a_table(global uint *out)
{
    out[I] = table[I & 3];
}

//: 0 read; 1 written uint
kernel void prints(global uint *in, global uint *out)
{
    printf("%u\n", in[I]);
    out[I] = 1;
}

uint even(global uint *in, uint n);

uint odd(global uint *in, uint n)
{
    return n ? even(in, n - 1) : *in;
}

uint even(global uint *in, uint n)
{
    return n ? odd(in + 1, n - 1) + even(in, n / 2) : get_local_size(0);
}

//: 0 read; 1 written uint from 0 group_size
kernel void recurs(global uint *in, global uint *out)
{
    out[I] = even(in, I);
}

//: 0 read; 1 written uint from 0
kernel void never_ends(global uint *in, global uint *out)
{
    for (;;)
        if (in[I])
            out[I] = 1;
}

#define EIGHT(x) int x##0, int x##1, int x##2, int x##3, int x##4, int x##5, int x##6, int x##7

//: 0 written uint copy from 63; 65 read; indirect read
kernel void has_many_parameters(global uint *out, EIGHT(a), EIGHT(b), EIGHT(c), EIGHT(d), EIGHT(e),
                                EIGHT(f), EIGHT(g), EIGHT(h), global uint *in)
{
    out[I] = in[I];
}
