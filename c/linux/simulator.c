// The Verilated core and its memory: the same library that Python's `rtl` back end loads.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "constants.h"
#include "nodes.h"

#ifndef YOLITH_PYTHON
#define YOLITH_PYTHON ""
#endif
#define NO_PYTHON "the rtl back end needs the yolith package; set YOLITH_PYTHON to a Python that has it"

// The functions of src/yolith/runtime/harness/harness.cpp.
typedef struct {
  void *library, *harness;
  void *(*open)(int seed, uint8_t *bytes, uint64_t base, uint64_t size, uint64_t rate, uint64_t unit, uint64_t latency);
  void (*close)(void *harness);
  int (*write)(void *harness, uint32_t offset, uint32_t value);
  int (*read)(void *harness, uint32_t offset, uint32_t *value);
  int (*run)(void *harness, uint64_t cycles);
  const char *(*violation)(void *harness);
  const char *(*assertion)(void);
} simulator;

static simulator *core_of(void *context) { return ((yolith_host *)context)->simulator; }

static int checked(yolith_host *host, int result) {
  const simulator *core = host->simulator;
  const char *assertion = core->assertion(), *violation = core->violation(core->harness);
  if (*assertion) return yolith_fail_(host, "an assertion in the core failed: %s", assertion);
  return violation ? yolith_fail_(host, "the core broke an AXI rule: %s", violation) : result;
}

static int answered(yolith_host *host, int response, uint32_t offset) {
  return checked(host, response ? yolith_fail_(host, "the core refused an access to register 0x%" PRIx32, offset) : 0);
}

static int read_register(void *context, uint32_t offset, uint32_t *value) {
  return answered(context, core_of(context)->read(core_of(context)->harness, offset, value), offset);
}

static int write_register(void *context, uint32_t offset, uint32_t value) {
  return answered(context, core_of(context)->write(core_of(context)->harness, offset, value), offset);
}

static int wait_for_interrupt(void *context, uint64_t cycles) {
  int raised = 0;
  for (uint64_t done = 0; done < cycles && !raised; done += SIMULATOR_SLICE) {
    if (yolith_interrupted) return yolith_fail_(context, "interrupted");
    raised = checked(context, core_of(context)->run(core_of(context)->harness, SIMULATOR_SLICE));
  }
  return raised;
}

static void release(yolith_host *host) {
  simulator *core = host->simulator;
  if (core->harness) core->close(core->harness);
  if (core->library) dlclose(core->library);
  free(core);
}

// Reads from the pipe until the child closes it, or `text` is full.
static void read_answer(int pipe, pid_t child, char *text, size_t size) {
  size_t length = 0;
  for (ssize_t count; (count = read(pipe, text + length, size - 1 - length)) > 0 || (count && errno == EINTR);) {
    if (count > 0) length += (size_t)count;
    if (count < 0 && yolith_interrupted) kill(child, SIGINT);
  }
  text[length] = 0;
}

// Runs src/yolith/ylb/simulator.py, with no shell. Its answer, or its message, is left in the host's `problem`.
static int ask_python(yolith_host *host, const yolith_network *network) {
  const char *python = getenv("YOLITH_PYTHON");
  if (!python || !*python) python = *YOLITH_PYTHON ? YOLITH_PYTHON : "python3";
  char fingerprint[16];
  snprintf(fingerprint, sizeof fingerprint, "%" PRIu32, network->fingerprint);
  const char *const command[] = {python, "-Pm", "yolith.ylb.simulator", fingerprint, network->target_file, NULL};
  int ends[2], status = 0;
  if (pipe2(ends, O_CLOEXEC) < 0) return yolith_fail_(host, "no pipe can be made: %s", strerror(errno));
  pid_t child;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  const int error = posix_spawnp(&child, python, &actions, NULL, (char *const *)command, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (!error) read_answer(ends[0], child, host->problem, sizeof host->problem);
  close(ends[0]);
  if (error) return yolith_fail_(host, "%s: %s; " NO_PYTHON, python, strerror(error));
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (!*host->problem) return yolith_fail_(host, "%s gave no simulator; " NO_PYTHON, python);
  return status ? -1 : 0;
}

static bool find(void *library, const char *name, void *function) {
  void *found = dlsym(library, name);
  memcpy(function, &found, sizeof found);  // C has no cast from data to a function
  return found;
}

static int open_core(yolith_host *host, const yolith_network *network) {
  uint64_t size, rate, unit, latency;
  int path = 0;
  if (ask_python(host, network) < 0) return -1;
  sscanf(host->problem, "%" SCNu64 " %" SCNu64 " %" SCNu64 " %" SCNu64 " %n", &size, &rate, &unit, &latency, &path);
  if (!path) return yolith_fail_(host, NO_PYTHON);
  simulator *core = host->simulator = calloc(1, sizeof *core);
  if (!core) return yolith_fail_(host, "out of memory");
  host->release = release;
  void *library = core->library = dlopen(host->problem + path, RTLD_NOW | RTLD_NODELETE);
  if (!library || !find(library, "yolith_open", &core->open) || !find(library, "yolith_close", &core->close) ||
      !find(library, "yolith_write", &core->write) || !find(library, "yolith_read", &core->read) ||
      !find(library, "yolith_run", &core->run) || !find(library, "yolith_violation", &core->violation) ||
      !find(library, "yolith_assertion", &core->assertion))
    return yolith_fail_(host, "the simulator cannot be loaded: %s", dlerror());
  *host->problem = 0;
  if (yolith_map_(host, -1, (size_t)size) < 0) return -1;
  core->harness = core->open(1, host->maps[0], SIMULATOR_BASE, size, rate, unit, latency);
  host->device = (yolith_device){
      .read_register = read_register,
      .write_register = write_register,
      .wait = wait_for_interrupt,
      .memory_address = SIMULATOR_BASE,
      .memory_bytes = (uint32_t)size,
      .mapped = host->maps[0],
  };
  return 0;
}

yolith_status yolith_open_simulator(yolith_host *host, const yolith_network *network) {
  memset(host, 0, sizeof *host);
  return yolith_opened_(host, open_core(host, network));
}
