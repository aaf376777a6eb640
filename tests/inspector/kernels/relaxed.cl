// This is built with -cl-fast-relaxed-math. ../ir_test.c explains the lines that begin with "//:".
#define I get_global_id(0)

//: 0 read; 1 written float from 0 rounding precision; 2 written uint from 0 rounding precision; 3 written float copy from 0
kernel void relaxes(global float *in, global float *sums, global uint *tests, global float *copies)
{
    sums[I] = in[I] + 1;
    tests[I] = isnan(in[I]);
    copies[I] = in[I];
}
