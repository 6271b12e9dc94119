// A PCIe card, through the device nodes of Xilinx's XDMA driver.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "constants.h"
#include "nodes.h"
#include "yolith_registers.h"

#define NO_ANSWER 0xFFFFFFFFu  // what a PCIe read gives when nothing completes it
#define NO_DRIVER "`lspci -d 10ee:` must show the card, and Xilinx's XDMA driver must be loaded; see docs/boards.md"
#define OTHER_DESIGN "the card's bitstream is not one from `make vivado`"

enum { TO_CARD, FROM_CARD, USER, EVENTS };  // the host's nodes

static int read_register(void *context, uint32_t offset, uint32_t *value) {
  yolith_host *host = context;
  uint32_t identity;
  if (pread(host->nodes[USER], value, sizeof *value, offset) < 0)
    return yolith_fail_(host, "register 0x%" PRIx32 " cannot be read: %s", offset, strerror(errno));
  if (*value != NO_ANSWER) return 0;
  if (offset != YOLITH_REG_IDENTITY) return read_register(host, YOLITH_REG_IDENTITY, &identity);
  return yolith_fail_(host, "the card does not answer; after programming it, rescan the PCIe bus");
}

static int write_register(void *context, uint32_t offset, uint32_t value) {
  yolith_host *host = context;
  if (pwrite(host->nodes[USER], &value, sizeof value, offset) >= 0) return 0;
  return yolith_fail_(host, "register 0x%" PRIx32 " cannot be written: %s", offset, strerror(errno));
}

static int wait_for_interrupt(void *context, uint64_t cycles) {
  yolith_host *host = context;
  return yolith_take_event_(host, host->nodes[EVENTS], cycles);
}

// A short count says only how far the driver got; if an error lies behind it, the next call meets that.
static int transfer(yolith_host *host, bool writes, uint32_t address, uint8_t *piece, size_t size) {
  for (int failures = 0; size;) {
    const int node = host->nodes[writes ? TO_CARD : FROM_CARD];
    const ssize_t moved = writes ? pwrite(node, piece, size, address) : pread(node, piece, size, address);
    if (moved > 0) {
      address += (uint32_t)moved, piece += moved, size -= (size_t)moved, failures = 0;
    } else if (++failures == XDMA_ATTEMPTS) {
      return yolith_fail_(host, "a DMA %s at 0x%" PRIx32 " failed or timed out (%s); %s", writes ? "write" : "read",
                          address, moved ? strerror(errno) : "no bytes moved",
                          "see `dmesg`, and check that the card's DRAM has calibrated");
    }
  }
  return 0;
}

// Copies from `source` or to `target`, through a buffer of our own. The driver pins pages for writing in both
// directions, and wants them aligned as the card's address is.
static int copy(yolith_host *host, uint32_t address, const uint8_t *source, uint8_t *target, size_t size) {
  for (size_t done = 0, count; done < size; done += count) {
    const size_t lead = (address + done) % PAGE;
    uint8_t *piece = (uint8_t *)host->maps[0] + lead;
    count = size - done < XDMA_PIECE - lead ? size - done : XDMA_PIECE - lead;
    if (source) memcpy(piece, source + done, count);
    if (transfer(host, source != NULL, (uint32_t)(address + done), piece, count) < 0) return -1;
    if (target) memcpy(target + done, piece, count);
  }
  return 0;
}

static int write_memory(void *context, uint32_t address, const uint8_t *data, size_t size) {
  return copy(context, address, data, NULL, size);
}

static int read_memory(void *context, uint32_t address, uint8_t *data, size_t size) {
  return copy(context, address, NULL, data, size);
}

static void drop_node_name(char *path) {
  static const char *const names[] = {"_user", "_control", "_h2c_", "_c2h_", "_events_"};
  for (size_t i = 0; i < sizeof names / sizeof *names; ++i) {
    for (char *at = path; (at = strstr(at, names[i])); ++at) {
      const char *rest = at + strlen(names[i]);
      if (rest[strspn(rest, "0123456789")]) continue;
      *at = 0;
      return;
    }
  }
}

static int open_card(yolith_host *host, const char *path) {
  char start[PATH_MAX];
  snprintf(start, sizeof start, "%s", path ? path : XDMA_DEFAULT_PATH);
  drop_node_name(start);
  if (yolith_open_node_(host, start, "_h2c_0", O_RDWR, NO_DRIVER) < 0 ||
      yolith_open_node_(host, start, "_c2h_0", O_RDONLY, OTHER_DESIGN) < 0 ||
      yolith_open_node_(host, start, "_user", O_RDWR, OTHER_DESIGN) < 0 ||
      yolith_open_node_(host, start, "_events_0", O_RDONLY, OTHER_DESIGN) < 0 ||
      yolith_lock_(host, host->nodes[USER], start) < 0)
    return -1;
  host->device = (yolith_device){
      .read_register = read_register,
      .write_register = write_register,
      .wait = wait_for_interrupt,
      .memory_bytes = XDMA_MEMORY_BYTES,
      .write_memory = write_memory,
      .read_memory = read_memory,
  };
  return yolith_map_(host, -1, XDMA_PIECE);
}

yolith_status yolith_open_xdma(yolith_host *host, const char *path) {
  memset(host, 0, sizeof *host);
  return yolith_opened_(host, open_card(host, path));
}
