/* Turning the entries of functions.def into parameter and argument lists. */
#pragma once

#include "opencl.h"

#define QUERY cl_uint, size_t, void *, size_t *
#define DEVICES cl_uint, const cl_device_id *
#define XYZ const size_t *
#define PITCHES size_t, size_t

/* PARAMETERS(int, long) is `int p1, long p2`, and ARGUMENTS(int, long) is `p1, p2`. */
#define PARAMETERS(...) BY_COUNT(P, __VA_ARGS__)(__VA_ARGS__)
#define ARGUMENTS(...) BY_COUNT(A, __VA_ARGS__)
#define BY_COUNT(prefix, ...) PICK(prefix, __VA_ARGS__, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define PICK(prefix, a, b, c, d, e, f, g, h, i, j, k, count, ...) prefix##count

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define P1(a) a p1
#define P2(a, b) P1(a), b p2
#define P3(a, b, c) P2(a, b), c p3
#define P4(a, b, c, d) P3(a, b, c), d p4
#define P5(a, b, c, d, e) P4(a, b, c, d), e p5
#define P6(a, b, c, d, e, f) P5(a, b, c, d, e), f p6
#define P7(a, b, c, d, e, f, g) P6(a, b, c, d, e, f), g p7
#define P8(a, b, c, d, e, f, g, h) P7(a, b, c, d, e, f, g), h p8
#define P9(a, b, c, d, e, f, g, h, i) P8(a, b, c, d, e, f, g, h), i p9
#define P10(a, b, c, d, e, f, g, h, i, j) P9(a, b, c, d, e, f, g, h, i), j p10
#define P11(a, b, c, d, e, f, g, h, i, j, k) P10(a, b, c, d, e, f, g, h, i, j), k p11
/* NOLINTEND(bugprone-macro-parentheses) */

#define A1 p1
#define A2 A1, p2
#define A3 A2, p3
#define A4 A3, p4
#define A5 A4, p5
#define A6 A5, p6
#define A7 A6, p7
#define A8 A7, p8
#define A9 A8, p9
#define A10 A9, p10
#define A11 A10, p11

#define EVENT_TYPES cl_uint, const cl_event *, cl_event *
#define EVENT_PARAMETERS cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define EVENT_ARGUMENTS wait_count, wait_list, event
