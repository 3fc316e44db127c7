/* What every unit test includes: cmocka, and a seeded generator for property tests. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "../random.h"

#define TEST(name) static void name(void **state __attribute__((unused)))
