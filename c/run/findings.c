#include "findings.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "digest.h"
#include "terminal.h"

static void print_counts(const result *found) {
  for (size_t first = 0; first < found->count; ++first) {
    const uint32_t class_id = found->detections[first].class_id;
    size_t earlier = 0, all = 0;
    for (size_t i = 0; i < found->count; ++i)
      if (found->detections[i].class_id == class_id) ++all, earlier += i < first;
    if (earlier) continue;
    printf("%s%zu ", first ? ", " : "", all);
    print_text(stdout, yolith_label(found->network, class_id));
  }
  if (!found->count) printf("nothing found");
}

void print_line(const result *found) {
  const yolith_network *network = found->network;
  print_text(stdout, found->from.path);
  if (found->from.frame >= 0) printf(", frame %ld", found->from.frame);
  printf(": ");
  if (network->gives == YOLITH_GIVES_BOXES) print_counts(found);
  if (network->gives == YOLITH_GIVES_MAPS) printf("not decoded");
  for (size_t i = 0; network->gives == YOLITH_GIVES_CLASSES && i < found->count; ++i) {
    const yolith_prediction *each = &found->top[i];
    if (i) printf("; ");
    print_text(stdout, yolith_label(network, each->class_id));
    printf(" (%.1f%%)", 100 * (double)each->score);
  }
  const uint32_t cycles = found->frame->cycles, clock = network->clock_mhz;
  printf("; %" PRIu32 " cycles (%.2f ms at a clock of %" PRIu32 " MHz)\n", cycles, cycles / 1e3 / clock, clock);
}

// A byte that is not UTF-8 becomes a lone surrogate, as in Python's file names.
static void put_text(FILE *file, const char *before, const char *text) {
  fprintf(file, "%s\"", before);
  while (*text) {
    uint32_t code;
    const size_t size = read_character(text, &code);
    if (!size || is_control(code) || code == '"' || code == '\\') {
      fprintf(file, "\\u%04" PRIx32, (size ? 0u : 0xDC00u) + code);
    } else {
      fwrite(text, 1, size, file);
    }
    text += size ? size : 1;
  }
  putc('"', file);
}

// Each is [channel][row][column].
static void put_outputs(FILE *file, const result *found) {
  yolith_map map;
  for (uint32_t index = 0; yolith_output(found->network, found->frame, index, &map) == YOLITH_OK; ++index) {
    put_text(file, index ? ",\n   " : ", \"outputs\": {\n   ", map.name);
    for (uint32_t channel = 0; channel < map.channels; ++channel) {
      for (uint32_t cell = 0; cell < map.height * map.width; ++cell) {
        const char *before = cell % map.width ? ", " : cell ? "], [" : channel ? "]], [[" : ": [[[";
        fprintf(file, "%s%.6f", before, (double)yolith_real(&map, channel, cell));
      }
    }
    fputs("]]]", file);
  }
  putc('}', file);
}

static void put_keypoints(FILE *file, const result *found, const yolith_detection *detection) {
  const yolith_network *network = found->network;
  const size_t count = yolith_keypoints(network, found->frame, detection, found->keypoints, network->keypoints);
  for (size_t i = 0; i < count; ++i) {
    const yolith_keypoint *point = &found->keypoints[i];
    fputs(i ? ", " : ", \"keypoints\": [", file);
    fprintf(file, "[%.1f, %.1f, %.4f]", (double)point->x, (double)point->y, (double)point->score);
  }
  if (count) putc(']', file);
}

void add_result(findings *json, const result *found) {
  FILE *file = json->file;
  if (!file) return;
  const bool classes = found->network->gives == YOLITH_GIVES_CLASSES;
  put_text(file, json->records++ ? ",\n  {\"path\": " : "\n  {\"path\": ", found->from.path);
  if (found->from.frame >= 0) fprintf(file, ", \"frame\": %ld", found->from.frame);
  fprintf(file, ", \"cycles\": %" PRIu32 ", \"output_sha256\": \"", found->frame->cycles);
  print_digest(file, found->network, found->frame);
  fprintf(file, "\", \"%s\": [", classes ? "top" : "detections");
  for (size_t i = 0; i < found->count; ++i) {
    const uint32_t class_id = classes ? found->top[i].class_id : found->detections[i].class_id;
    const double score = classes ? found->top[i].score : found->detections[i].score;
    put_text(file, i ? ",\n   {\"label\": " : "\n   {\"label\": ", yolith_label(found->network, class_id));
    fprintf(file, ", \"class_id\": %" PRIu32 ", \"score\": %.4f", class_id, score);
    for (int corner = 0; !classes && corner < 4; ++corner)
      fprintf(file, "%s%.1f", corner ? ", " : ", \"box\": [", (double)found->detections[i].box[corner]);
    if (!classes) putc(']', file);
    if (!classes) put_keypoints(file, found, &found->detections[i]);
    putc('}', file);
  }
  putc(']', file);
  if (found->network->undecoded) put_outputs(file, found);
  putc('}', file);
}

void add_error(findings *json, const char *path, const char *message) {
  if (!json->file) return;
  put_text(json->errors, ftell(json->errors) ? ",\n  {\"path\": " : "\n  {\"path\": ", path);
  put_text(json->errors, ", \"message\": ", message);
  putc('}', json->errors);
}

// A file that will replace another takes its owner and mode. If the group cannot be kept, the new group gets no rights.
static FILE *create_like(const char *path, const char *earlier) {
  struct stat old;
  const bool replaces = stat(earlier, &old) == 0;
  const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
  if (file < 0) return NULL;
  if (replaces) {
    const bool same_group = fchown(file, old.st_uid, old.st_gid) == 0 || fchown(file, (uid_t)-1, old.st_gid) == 0;
    fchmod(file, old.st_mode & (same_group ? 0777 : 0707));  // this fails only on a disk that keeps no modes
  }
  return fdopen(file, "w");
}

// Follows links and makes folders. The partial file lies in the final one's folder, so that it can be renamed.
static FILE *open_partial(findings *json, const char *path) {
  if (!(json->final = realpath(path, NULL)) && !(json->final = strdup(path))) return NULL;
  int folder = 0;
  for (char *slash = json->final; (slash = strchr(slash, '/')); folder = (int)(++slash - json->final)) {
    *slash = 0;
    mkdir(json->final, 0777);  // if this fails, so does `open`
    *slash = '/';
  }
  if (asprintf(&json->partial, "%.*s.yolith-%ld.partial", folder, json->final, (long)getpid()) < 0) return NULL;
  return create_like(json->partial, json->final);
}

bool open_findings(findings *json, const char *path, const char *backend) {
  struct stat status;
  const bool special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);  // a pipe must not be replaced
  if (!(json->errors = open_memstream(&json->error_text, &json->error_bytes))) return false;
  if (!(json->file = special ? fopen(path, "we") : open_partial(json, path))) return false;
  put_text(json->file, "{\n \"backend\": ", backend);
  fputs(",\n \"images\": [", json->file);
  return true;
}

bool close_findings(findings *json, const char *incomplete) {
  bool saved = true;
  if (json->errors) fclose(json->errors);
  if (json->file) {
    fprintf(json->file, "],\n \"errors\": [%s],\n \"complete\": %s", json->error_text, incomplete ? "false" : "true");
    if (incomplete) put_text(json->file, ",\n \"incomplete\": ", incomplete);
    fputs("\n}\n", json->file);
    saved = !ferror(json->file);
    saved &= fclose(json->file) == 0;
    // With no result, an earlier run's file is kept.
    if (saved && json->partial && json->records) saved = rename(json->partial, json->final) == 0;
    const int cause = errno;
    if (json->partial) unlink(json->partial);
    errno = cause;
  }
  free(json->final);
  free(json->partial);
  free(json->error_text);
  return saved;
}
