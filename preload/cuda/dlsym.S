/* The cap's two dlsyms. lookup.c has their routers. */
#include "../guest/routed.inc"

	routed dlsym, bf_route_dlsym
	.hidden bf_dlsym_for_wrappers
	routed bf_dlsym_for_wrappers, bf_route_wrappers_dlsym
