/* The processes below this one, whatever group or session they have moved to. For the keeper. */
#pragma once

void bf_descendants_signal(int signal);
