// Devices for the Yolith runtime under Linux: a Zynq or a Kria, a PCIe card, and the simulator.
#ifndef YOLITH_LINUX_H
#define YOLITH_LINUX_H

#include <signal.h>

#include "yolith.h"

#ifdef __cplusplus
extern "C" {
#endif

// A host that is all zeros is closed. Once it is open it must not be moved, since its callbacks point to it.
typedef struct yolith_host {
  yolith_device device;  // for `yolith_attach`
  char problem[4096];    // why opening or a callback last failed, and what to do
  // The rest is the runtime's own.
  int nodes[4];
  size_t node_count, map_count, map_bytes[2];
  void *maps[2], *simulator;
  void (*release)(struct yolith_host *host);
} yolith_host;

// Each of these has its device to itself until the host is closed. If it fails, it leaves nothing open.

// UIO and u-dma-buf. `path` is the core's UIO node, such as /dev/uio1, or NULL to find that by its name.
yolith_status yolith_open_zynq(yolith_host *host, const char *path);

// Xilinx's XDMA driver. `path` is what the nodes' names start with, or any one of them, or NULL for /dev/xdma0.
yolith_status yolith_open_xdma(yolith_host *host, const char *path);

// The network's core in Verilator. The Python package builds that, so it must be installed: for the Python that the
// environment's YOLITH_PYTHON names, or else for the `python3` that was on the path when this was compiled.
yolith_status yolith_open_simulator(yolith_host *host, const yolith_network *network);

// Call `yolith_reset` first if a frame may be running.
void yolith_close_host(yolith_host *host);

// A signal handler may set this. Every wait then fails at once, until it is cleared.
extern volatile sig_atomic_t yolith_interrupted;

#ifdef __cplusplus
}
#endif

#endif
