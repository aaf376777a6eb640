// CHANGED is 0 or 1, and must change the hash of each kernel but the last.

constant int table[] = {1, 2, CHANGED};

int helper(int x)
{
    return x + CHANGED;
}

kernel void in_a_table(global int *out)
{
    *out = table[*out];
}

kernel void in_a_callee(global int *out)
{
    *out = helper(*out);
}

kernel void in_a_type(global int *out)
{
    struct {
        int values[2 + CHANGED];
    } kept;
    *out = kept.values[*out];
}

#if CHANGED
kernel void in_a_builtin(global float *out) { *out = sin(*out); }
kernel void in_a_comparison(global int *out) { *out = *out < 1; }
kernel void in_a_swizzle(global int2 *out) { *out = (*out).yx; }
void adds_a_text(void) { printf("first\n"); }
#else
kernel void in_a_builtin(global float *out) { *out = cos(*out); }
kernel void in_a_comparison(global int *out) { *out = *out > 1; }
kernel void in_a_swizzle(global int2 *out) { *out = (*out).xx; }
#endif

kernel void same(global int *out)
{
    struct {
        int values[4];
    } kept;
    printf("%d\n", kept.values[*out]);
}
