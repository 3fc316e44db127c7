/* libraries.c has its router. */
#include "../guest/routed.inc"

	routed dlopen, bf_route_dlopen
