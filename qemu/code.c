// SPDX-License-Identifier: GPL-2.0-or-later
//
// A TCG plugin that plants a bug in a guest's program, and tells which of its instructions ran.
// It knows the program's pages by their content, wherever they are mapped and whatever they were
// read from. It changes a page in the guest's memory when code in it is first translated.

#include <dlfcn.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../host/machines/qemu/code_protocol.h"

// Debian ships no header for plugins. These calls are the same in every version of the interface.
struct qemu_plugin_tb;
struct qemu_plugin_insn;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
                                           void (*translated)(uint64_t, struct qemu_plugin_tb*));
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn* instruction,
                                            void (*ran)(unsigned, void*), int flags, void* data);
void qemu_plugin_reset(uint64_t id, void (*done)(uint64_t));
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb* block);
struct qemu_plugin_insn* qemu_plugin_tb_get_insn(const struct qemu_plugin_tb* block, size_t index);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn* instruction);
void* qemu_plugin_insn_haddr(const struct qemu_plugin_insn* instruction);

int qemu_plugin_version = 1;

// QEMU 9.0, which has this call, no longer loads version 1.
__attribute__((constructor)) static void choose_version(void) {
  if (dlsym(RTLD_DEFAULT, "qemu_plugin_get_registers") != NULL)
    qemu_plugin_version = 2;
}

static const struct code_plan* plan;
static const uint64_t* watched;
static char* has_run;
/// The two follow each other, so each page of either is at some offset from `original`.
static const char* original;
static const char* wanted;

/// A hash table of those offsets, each plus one.
static uint64_t* pages;
static size_t slots;

static size_t first_slot_of(const char* page) {
  uint64_t hash = 0;
  for (size_t at = 0; at < code_page_bytes; at += 504) {
    uint64_t word = 0;
    memcpy(&word, page + at, sizeof word);
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  }
  return (hash >> 32) % slots;
}

/// The slot that has a page of this content, or else the empty one for it.
static uint64_t* slot_of(const char* page) {
  size_t slot = first_slot_of(page);
  while (pages[slot] != 0 && memcmp(page, original + pages[slot] - 1, code_page_bytes) != 0)
    slot = (slot + 1) % slots;
  return &pages[slot];
}

/// Makes the code from `begin` to `end` as wanted. `code` is where offset 0 would be in memory.
static bool plant(char* code, uint64_t begin, uint64_t end) {
  bool has_changed = false;
  for (uint64_t at = begin; at < end; ++at)
    if (original[at] != wanted[at] && code[at] == original[at]) {
      code[at] = wanted[at];
      has_changed = true;
    }
  return has_changed;
}

/// The offset in the program's code of the page that an instruction is in, or -1.
static int64_t page_offset(const char* page, uint64_t page_address) {
  if (plan->is_firmware)
    return page_address >= plan->base && page_address < plan->base + plan->size
               ? (int64_t)(page_address - plan->base)
               : -1;
  const uint64_t found = *slot_of(page);
  return found == 0 ? -1 : (int64_t)((found - 1) % plan->size);
}

static int compare_places(const void* left, const void* right) {
  return (*(const uint64_t*)left > *(const uint64_t*)right) -
         (*(const uint64_t*)left < *(const uint64_t*)right);
}

static void note_run(unsigned cpu, void* flag) {
  (void)cpu;
  *(char*)flag = '1';
}

static void listen_for_blocks(uint64_t id);

static void take_block(uint64_t id, struct qemu_plugin_tb* block) {
  const uint64_t page_bytes = plan->is_firmware ? code_firmware_page_bytes : code_page_bytes;
  const char* known_page = NULL;
  int64_t offset = -1;
  for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); ++i) {
    struct qemu_plugin_insn* instruction = qemu_plugin_tb_get_insn(block, i);
    char* memory = qemu_plugin_insn_haddr(instruction);
    const uint64_t address = qemu_plugin_insn_vaddr(instruction);
    const uint64_t within = address % page_bytes;
    if (memory == NULL)
      continue;
    if (memory - within != known_page) {
      known_page = memory - within;
      offset = page_offset(known_page, address - within);
      // This block has the old code. A reset throws it away before its first instruction runs.
      if (offset >= 0 && memcmp(original + offset, wanted + offset, page_bytes) != 0 &&
          plant(memory - within - offset, offset, offset + page_bytes)) {
        qemu_plugin_reset(id, listen_for_blocks);
        return;
      }
    }
    if (offset < 0 || *memory != wanted[offset + within])
      continue;
    const uint64_t place = plan->base + offset + within;
    const uint64_t* watch = bsearch(&place, watched, plan->watches, sizeof place, compare_places);
    if (watch != NULL && has_run[watch - watched] == '0')
      qemu_plugin_register_vcpu_insn_exec_cb(instruction, note_run, 0, has_run + (watch - watched));
  }
}

static void listen_for_blocks(uint64_t id) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, take_block);
}

int qemu_plugin_install(uint64_t id, const void* about, int count, char** arguments) {
  (void)about;
  const int file = count == 1 && strncmp(arguments[0], "plan=", 5) == 0
                       ? open(arguments[0] + 5, O_RDWR | O_CLOEXEC)
                       : -1;
  struct stat facts;
  if (file < 0 || fstat(file, &facts) != 0)
    return 1;
  char* shared = mmap(NULL, facts.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (shared == MAP_FAILED)
    return 1;
  plan = (const struct code_plan*)shared;
  watched = (const uint64_t*)(plan + 1);
  has_run = shared + sizeof *plan + plan->watches * sizeof *watched;
  original = has_run + plan->watches;
  wanted = original + plan->size;

  slots = 8 * (plan->size / code_page_bytes) + 1;
  pages = calloc(slots, sizeof *pages);
  if (pages == NULL)
    return 1;
  for (uint64_t offset = 0; !plan->is_firmware && offset < 2 * plan->size;
       offset += code_page_bytes)
    *slot_of(original + offset) = offset + 1;
  listen_for_blocks(id);
  return 0;
}
