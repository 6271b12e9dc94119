// Linux on a Zynq's or a Kria's ARM: UIO for the registers and the interrupt, and u-dma-buf for memory.
//
// The memory is mapped with the cache on, which the HP ports do not see.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "constants.h"
#include "nodes.h"
#include "yolith_registers.h"

#ifndef YOLITH_DEVICES
#define YOLITH_DEVICES "/dev"
#define YOLITH_CLASSES "/sys/class"
#endif
#define BUFFER_FOLDER YOLITH_CLASSES "/u-dma-buf/" ZYNQ_BUFFER_NAME
#define ADVICE(module) "load the device-tree overlay and " module ", as in docs/board-zynq.md or board-kv260.md"

enum { UIO, BUFFER, SYNC_FOR_DEVICE, SYNC_FOR_CPU };  // the host's nodes; the first two are also its maps
enum { TO_DEVICE = 1, FROM_DEVICE = 2 };

static volatile uint32_t *register_at(void *context, uint32_t offset) {
  return (volatile uint32_t *)((yolith_host *)context)->maps[UIO] + offset / 4;
}

static int read_register(void *context, uint32_t offset, uint32_t *value) {
  *value = *register_at(context, offset);
  return 0;
}

static int write_register(void *context, uint32_t offset, uint32_t value) {
  *register_at(context, offset) = value;
  return 0;
}

static int wait_for_interrupt(void *context, uint64_t cycles) {
  yolith_host *host = context;
  const uint32_t unmask = 1;  // the kernel masks the interrupt each time that it fires
  if (write(host->nodes[UIO], &unmask, sizeof unmask) < 0)
    return yolith_fail_(host, "the interrupt cannot be enabled: %s", strerror(errno));
  return yolith_take_event_(host, host->nodes[UIO], cycles);
}

// Flushes or invalidates a range of the cache, with the command that u-dma-buf takes in a single write.
static int maintain(yolith_host *host, int node, const uint8_t *start, size_t size, uint32_t direction) {
  char text[sizeof "0x" + 16];
  const uint32_t offset = (uint32_t)(start - host->device.mapped);
  snprintf(text, sizeof text, "0x%08" PRIX32 "%08" PRIX32, offset, (uint32_t)size | direction << 2 | 1);
  if (write(host->nodes[node], text, strlen(text)) >= 0) return 0;
  return yolith_fail_(host, "u-dma-buf refused to flush or invalidate the cache: %s", strerror(errno));
}

static int flush(void *context, uint8_t *start, size_t size) {
  return maintain(context, SYNC_FOR_DEVICE, start, size, TO_DEVICE);
}

static int invalidate(void *context, uint8_t *start, size_t size) {
  return maintain(context, SYNC_FOR_CPU, start, size, FROM_DEVICE);
}

enum { LINE = 64 };

// The text is empty if the file cannot be read.
static char *first_line(const char *path, char *line) {
  FILE *file = fopen(path, "re");
  if (!file || !fgets(line, LINE, file)) *line = 0;
  if (file) fclose(file);
  return line;
}

static int is_core(const struct dirent *entry) {
  char path[PATH_MAX], name[LINE];
  snprintf(path, sizeof path, YOLITH_CLASSES "/uio/%s/name", entry->d_name);
  name[strcspn(first_line(path, name), "@\n")] = 0;
  return strcmp(name, ZYNQ_UIO_NAME) == 0;
}

static bool are_one_file(const char *first, const char *second) {
  struct stat one, other;
  return !stat(first, &one) && !stat(second, &other) && one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

// Another device's registers are never touched: on a Zynq, a read that nothing answers stops the ARM.
static int find_uio(yolith_host *host, const char *wanted, char *path) {
  struct dirent **cores = NULL;
  const int count = scandir(YOLITH_CLASSES "/uio", &cores, is_core, alphasort);
  bool found = false;
  for (int i = 0; i < count; free(cores[i++])) {
    if (found) continue;
    snprintf(path, PATH_MAX, YOLITH_DEVICES "/%s", cores[i]->d_name);
    found = !wanted || are_one_file(wanted, path);
  }
  free(cores);
  if (count <= 0) return yolith_fail_(host, "no UIO device is named " ZYNQ_UIO_NAME "; " ADVICE("uio_pdrv_genirq"));
  return found ? 0 : yolith_fail_(host, "%s: not a Yolith core; %s is one", wanted, path);
}

static int open_board(yolith_host *host, const char *wanted) {
  char path[PATH_MAX], line[LINE];
  if (find_uio(host, wanted, path) < 0 || yolith_open_node_(host, path, "", O_RDWR, ADVICE("uio_pdrv_genirq")) < 0 ||
      yolith_lock_(host, host->nodes[UIO], path) < 0 ||
      yolith_open_node_(host, YOLITH_DEVICES, "/" ZYNQ_BUFFER_NAME, O_RDWR, ADVICE("u-dma-buf")) < 0 ||
      yolith_open_node_(host, BUFFER_FOLDER, "/sync_for_device", O_RDWR, ADVICE("u-dma-buf")) < 0 ||
      yolith_open_node_(host, BUFFER_FOLDER, "/sync_for_cpu", O_RDWR, ADVICE("u-dma-buf")) < 0)
    return -1;
  const uint64_t start = strtoull(first_line(BUFFER_FOLDER "/phys_addr", line), NULL, 0);
  const uint64_t size = strtoull(first_line(BUFFER_FOLDER "/size", line), NULL, 0) / PAGE * PAGE;
  if (!start || !size) return yolith_fail_(host, BUFFER_FOLDER ": the buffer's address or size cannot be read");
  if (start + size > (uint64_t)1 << 32)
    return yolith_fail_(host, "the DMA buffer is at 0x%" PRIx64 ", beyond the core's 32-bit addresses; %s", start,
                        "give its node in the device tree `dma-mask = <32>`");
  if (yolith_map_(host, host->nodes[UIO], 1 << YOLITH_ADDRESS_BITS) < 0) return -1;
  if (yolith_map_(host, host->nodes[BUFFER], (size_t)size) < 0) return -1;
  host->device = (yolith_device){
      .read_register = read_register,
      .write_register = write_register,
      .wait = wait_for_interrupt,
      .memory_address = (uint32_t)start,
      .memory_bytes = (uint32_t)size,
      .mapped = host->maps[BUFFER],
      .flush = flush,
      .invalidate = invalidate,
  };
  return 0;
}

yolith_status yolith_open_zynq(yolith_host *host, const char *path) {
  memset(host, 0, sizeof *host);
  return yolith_opened_(host, open_board(host, path));
}
