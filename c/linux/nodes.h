// Opens device nodes for exclusive use, maps them and waits on them. Each failure leaves a clear message.
#ifndef YOLITH_NODES_H
#define YOLITH_NODES_H

#include "yolith_linux.h"

// Sets the host's problem, and returns -1, as every function here does when it fails.
int yolith_fail_(yolith_host *host, const char *format, ...) __attribute__((format(printf, 2, 3)));

// These two add to the host's `nodes` and `maps`. A node of -1 is mapped as new memory.
int yolith_open_node_(yolith_host *host, const char *start, const char *ending, int mode, const char *if_missing);
int yolith_map_(yolith_host *host, int node, size_t size);

int yolith_lock_(yolith_host *host, int node, const char *path);

// Waits for an interrupt, with the results of a `yolith_device`'s `wait`.
int yolith_take_event_(yolith_host *host, int node, uint64_t cycles);

// The status that a `yolith_open_` function returns, given the `result` of its steps.
yolith_status yolith_opened_(yolith_host *host, int result);

#endif
